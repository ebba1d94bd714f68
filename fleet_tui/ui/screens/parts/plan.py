"""The keys that comment on a plan under review, and edit it."""

from fleet_tui.core.change import Change, dropping
from fleet_tui.core.check_lines import commands_in, with_check
from fleet_tui.core.commands import EditTodos, WritePlan
from fleet_tui.core.messages import Comment
from fleet_tui.core.state import Run
from fleet_tui.core.team import model_in, with_model
from fleet_tui.core.text import one_line
from fleet_tui.core.worker_models import why_not
from fleet_tui.ui import external_editor
from fleet_tui.ui.screens.forms import PlanForm
from fleet_tui.ui.screens.model_choice import ask_for_a_model
from fleet_tui.ui.screens.parts.part import NO_TODO, Part, Target
from fleet_tui.ui.screens.parts.todos import TodoActions
from fleet_tui.ui.widgets.plan import PlanReview
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.todos import Todos

ON_A_TODO = -1
"""In the key of a comment on a todo, this stands where a block of the text has its number."""


def why_not_reviewable(run: Run) -> str:
    return "" if run.reviewable else "The plan is not up for review now."


class PlanActions(Part):
    def __init__(self, target: Target, text: PlanReview, graph: Todos, todo_actions: TodoActions) -> None:
        super().__init__(target)
        self._text = text
        self._graph = graph
        self._todo_actions = todo_actions

    @property
    def _on_the_graph(self) -> bool:
        return self.page.focused is self._graph

    def cannot_comment(self) -> str:
        return why_not_reviewable(self.run)

    def action_comment(self) -> None:
        key = (self.todo, ON_A_TODO) if self._on_the_graph and self.todo else self._text.chosen
        if key is None:
            self.app.say("The plan has no text to comment on; its todos can take comments.", "bad")
            return
        comments = self.fleet.comments
        subject, number = key
        old = comments.get(key)
        if old is None:
            title = self.run.plan.todos[subject].title if number == ON_A_TODO else None
            old = Comment(subject, "", title)

        def keep(text: str) -> None:
            if text:
                comments[key] = old._replace(text=text)
            else:
                comments.pop(key, None)

        label = f"Comment on “{one_line(subject, 36)}”"
        if old.text:
            label += " (empty removes it)"
        self.page.questions.ask(Question(label, keep, key, old.text, empty=True))

    def cannot_edit(self) -> str:
        if self._on_the_graph:
            return self._todo_actions.cannot_edit()
        return why_not_reviewable(self.run)

    def action_edit(self) -> None:
        if self._on_the_graph:
            self._todo_actions.action_edit()
        elif external_editor.editor():
            self.app.run_worker(external_editor.edit_plan(self.app, self.fleet.session))
        else:
            self._edit_text_in_form()

    def _edit_text_in_form(self) -> None:
        form = PlanForm(self.fleet)

        def store(text: str | None) -> None:
            if text:
                self.sender.send(WritePlan(text), drafts=form.fields.as_drafts())

        self.app.push_screen(form, store)

    def cannot_edit_check(self) -> str:
        if reason := why_not_reviewable(self.run):
            return reason
        return "" if self.todo else NO_TODO

    def action_edit_check(self) -> None:
        old = self.run.plan.todos[self.todo]

        def store(text: str) -> None:
            new = old._replace(description=with_check(old.description, text))
            self.sender.send(EditTodos(Change(altered=((old, new),))))

        label = f"The check of {old.id}: a command that fails until it is done (empty for none)"
        commands = "\n".join(commands_in(old.description))
        self.page.questions.ask(Question(label, store, ("check", old.id, commands), commands, empty=True))

    cannot_edit_model = cannot_edit_check

    def action_edit_model(self) -> None:
        old = self.run.plan.todos[self.todo]

        def store(text: str) -> None:
            model = text.strip("` ")
            if model and (cause := why_not(self.run, model)):
                self.app.say(cause, "bad")
            elif model_in(with_model("", model)) != model:
                self.app.say(f"{one_line(model, 60)} cannot be the name of a model.", "bad")
            else:
                new = old._replace(description=with_model(old.description, model))
                self.sender.send(EditTodos(Change(altered=((old, new),))))

        question = Question(f"The model of {old.id}", store, ("model", old.id), model_in(old.description), empty=True)
        ask_for_a_model(self.app, self.run, question)

    def cannot_tick(self) -> str:
        if reason := why_not_reviewable(self.run):
            return reason
        traits = self.fleet.session.traits
        return traits.why_no_ticks if traits.task_file else "This plan is from no task file."

    def action_tick(self) -> None:
        ticks_now = self.run.ticks if self.fleet.ticks is None else self.fleet.ticks
        self.fleet.ticks = not ticks_now

    def cannot_drop_optional(self) -> str:
        if self.fleet.optional and self.run.reviewable:
            return ""
        return "The plan has no optional tasks."

    def action_drop_optional(self) -> None:
        self.sender.send(EditTodos(dropping(self.run.plan, self.fleet.optional)))
