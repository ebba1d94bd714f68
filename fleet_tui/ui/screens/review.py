"""The exit dialog: the plan, its graph, advice, and the four ways out of plan mode."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from textual.containers import Container
from textual.screen import ModalScreen
from textual.widget import Widget

from fleet_tui.core import messages
from fleet_tui.core.actions import ACTIONS
from fleet_tui.core.advice import Advice, advise
from fleet_tui.core.change import Change, dropping, text_diff
from fleet_tui.core.checks import described, with_check
from fleet_tui.core.commands import Approve, EditTodos, Ordered, RequestChanges, WritePlan
from fleet_tui.core.messages import Comment
from fleet_tui.core.state import Revision
from fleet_tui.core.text import one_line, plural
from fleet_tui.ui import external_editor
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, DiffLines, Para, line, para
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.forms import PlanForm
from fleet_tui.ui.screens.steering import Viewer
from fleet_tui.ui.screens.todo_editing import TodoEditing
from fleet_tui.ui.views import checks, marks, rights
from fleet_tui.ui.widgets.inspector import Glance
from fleet_tui.ui.widgets.menu import Menu
from fleet_tui.ui.widgets.pager import Text
from fleet_tui.ui.widgets.plan import PlanReview
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.sidebar import Sidebar
from fleet_tui.ui.widgets.todos import Todos

PLAN_HEIGHT = 12
FEEDBACK = "feedback"
Decision = Approve | RequestChanges


class Review(TodoEditing[Decision], ModalScreen[Decision]):
    BINDINGS = [
        *bind("open", show="approve"),
        *bind("request_changes comment allow_edits edit edit_check changes use_advice", show=True),
        *bind("next_pane add_todo delete_todo undo", show=True),
        *bind("parallelise tick drop_optional", show=True),
        *bind("choose"),
    ]
    ABOUT = "Read the plan and walk its graph; comment, edit, or ask for changes; then choose how it is carried out."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self.plan, self.todos = PlanReview(fleet), Todos(fleet, reviewing=True)
        self.actions = Menu("How to continue", "Nothing is approved until you take one of these.", id="actions")
        self.advice = Menu("Advice", "What speaks against this plan. It never stands in the way.", id="advice")
        self._advised: tuple[Hashable, list[Advice]] = None, []
        self._approval: Hashable = None
        self._sidebar = Sidebar(self.todos, Glance(fleet))
        self._allow_edits = False

    def body(self) -> Iterable[Widget]:
        yield Container(self.plan, self._sidebar, id="proposal")
        yield from (self.advice, self.actions)

    def start(self) -> None:
        self.set_focus(self.actions if self.run.reviewable else self.plan)

    def follow_state(self) -> None:
        run, cursor = self.run, None
        recommended = run.approval.recommended if run.approval else ""
        if run.reviewable and self._approval != (run.approval or True):
            self._approval, cursor = (
                run.approval or True,
                list(ACTIONS).index(recommended) if recommended in ACTIONS else 1,
            )
        if self._advised[0] != run.version:
            self._advised = run.version, advise(run.plan, run.cap) if run.reviewable else []
        ways = [
            line(
                (f"{n}  ", "dim"),
                (name.ljust(18), "bold"),
                (what, ""),
                ("   recommended" * (name == recommended), "ok"),
            )
            for n, (name, what) in enumerate(ACTIONS.items(), 1)
        ]
        self.actions.show(ways, cursor)
        self.advice.show([para(advice.sentence, "warn") for advice in self._advised[1]])
        self.show_if(self.actions, run.reviewable)
        self.actions.note(
            rights.line(self.fleet.allowed_ahead, self._allow_edits, self.app.keymap, self.app.size.width)
        )
        # On a small screen the plan's text comes first, and the graph and the advice grow when they have the focus.
        width, height = self.room
        on_the_graph = (self.asked_from if self.question else self.focused) in (self.todos, self.advice)
        self.show_if(self.advice, self._advised[1] and (on_the_graph or self.has_class("-tall")))
        height -= sum(w.outer_size.height for w in (self.actions, self.advice) if not w.has_class("-hidden"))
        self._sidebar.fit(width, height, 3 if on_the_graph else min(PLAN_HEIGHT, self.plan.content_height()))

    @property
    def decided_elsewhere(self) -> bool:
        return self._approval is not None and not self.run.reviewable and not self.typing

    def state_news(self) -> Sequence[Para]:
        if self.run.fault or not self.run.reviewable:
            return super().state_news()
        if unsent := self._not_sent():
            return [para(self.app.keymap.fill_in(f"Not sent yet: {unsent}. {{request_changes}} sends."), "dim")]
        advice = self._advised[1] if self.advice.has_class("-hidden") else []
        more = ((f"+{len(advice) - 1} more", "dim"),) * (len(advice) > 1)
        return [line((f"Advice: {one_line(first.sentence)}", "warn"), tail=more) for first in advice[:1]]

    def cannot_choose(self) -> str:
        return "" if self.run.reviewable else "The plan is not up for review now."

    cannot_request_changes = cannot_comment = cannot_choose

    # Deciding

    def action_choose(self, number: int) -> None:
        if number < len(ACTIONS):
            self.put_aside()
            self.minimize()
            self.actions.highlighted = number
            self.set_focus(self.actions)

    def cannot_allow_edits(self) -> str:
        return self.cannot_choose() or "Everything is allowed already." * ("*" in self.fleet.allowed_ahead)

    def action_allow_edits(self) -> None:
        self._allow_edits = not self._allow_edits and self.app.may_approve()

    def _not_sent(self) -> str:
        comments = plural(len(self.fleet.comments), "comment") if self.fleet.comments else ""
        return " and ".join(filter(None, [comments, "your feedback" * (FEEDBACK in self.app.drafts)]))

    def cannot_open(self) -> bool:
        return self.focused is not self.actions or not self.run.reviewable

    def action_open(self) -> None:
        action, shown = list(ACTIONS)[self.actions.cursor], checks.own_checks(self.run)

        def decide(answer: str | None) -> None:
            feedback = self.app.drafts.get(FEEDBACK, "")
            if answer == "s":
                self._request_changes(feedback)
            elif answer and self.app.may_approve():
                remarks = "" if answer == "d" else self._remarks(feedback)
                self.dismiss(Approve(action, remarks, self._allow_edits, shown, self.fleet.ticks))

        self.put_aside()
        if unsent := self._not_sent():
            answers = {"s": "send, and get a revision", "a": "approve, and pass it on", "d": "drop it, approve"}
            self.app.push_screen(Confirm(f"Not sent yet: {unsent}. What should happen with that?", **answers), decide)
        else:
            decide("a")

    def _remarks(self, feedback: str) -> str:
        return messages.review(feedback, self.fleet.comments.values())

    def _request_changes(self, feedback: str) -> None:
        if feedback:
            self.app.drafts[FEEDBACK] = feedback  # until the runtime has taken it
        if self._remarks(feedback) or messages.edits(self.run) or self.on_its_way(Ordered):
            self.dismiss(RequestChanges(self._remarks(feedback)))
        else:
            self.app.say("Say what should change, or comment on the plan first.", "bad")

    def action_request_changes(self) -> None:
        along = f" (sent with {plural(len(self.fleet.comments), 'comment')})" if self.fleet.comments else ""
        self.ask(Question(f"Feedback: what should change?{along}", self._request_changes, FEEDBACK, empty=True))

    def cannot_tick(self) -> str:
        return self.cannot_choose() or (
            "" if self.fleet.session.traits.task_file else "This plan is from no task file."
        )

    def action_tick(self) -> None:
        self.fleet.ticks = not (self.run.ticks if self.fleet.ticks is None else self.fleet.ticks)

    def cannot_drop_optional(self) -> str:
        return "" if self.fleet.optional and self.run.reviewable else "The plan has no optional tasks."

    def action_drop_optional(self) -> None:
        self.send(EditTodos(dropping(self.run.plan, self.fleet.optional)))

    def cannot_parallelise(self) -> str:
        chain = 1 < len(self.run.plan.todos) == len(self.run.plan.graph.shape.chain)
        return self.cannot_choose() or ("" if chain else "The todos are no single chain.")

    def action_parallelise(self) -> None:
        self.dismiss(RequestChanges(self._remarks(messages.PARALLELISE)))

    def cannot_use_advice(self) -> str:
        return "" if self._advised[1] else "There is no advice on this plan."

    def action_use_advice(self) -> None:
        self.action_request_changes()
        found, cursor = self._advised[1], self.advice.cursor
        if found[cursor].feedback not in self.prompt.text:
            self.prompt.put("\n".join(filter(None, [self.prompt.text, found[cursor].feedback])))
        self.advice.highlighted = (cursor + 1) % len(found)

    # Comments, edits and revisions

    def action_comment(self) -> None:
        comments, todos = self.fleet.comments, self.run.plan.todos
        key = (self.todo, -1) if self.focused is self.todos and self.todo else self.plan.chosen
        if key is None:
            self.app.say("The plan has no text to comment on; its todos can take comments.", "bad")
            return
        old = comments.get(key) or Comment(key[0], "", todos[key[0]].title if key[1] < 0 else None)

        def keep(text: str) -> None:
            if text:
                comments[key] = old._replace(text=text)
            else:
                comments.pop(key, None)

        label = f"Comment on “{one_line(key[0], 36)}”" + " (empty removes it)" * bool(old.text)
        self.ask(Question(label, keep, key, old.text, empty=True))

    def cannot_edit(self) -> str | bool:
        return super().cannot_edit() if self.focused is self.todos else self.cannot_choose()

    def action_edit(self) -> None:
        if self.focused is self.todos:
            super().action_edit()
        elif external_editor.editor():
            self.app.run_worker(external_editor.edit_plan(self.app, self.fleet.session))
        else:
            form = PlanForm(self.fleet)
            self.app.push_screen(
                form, lambda text: self.send(WritePlan(text), drafts=form.as_drafts()) if text else None
            )

    def cannot_edit_check(self) -> str:
        return self.cannot_choose() or ("" if self.todo else "No todo is selected.")

    def action_edit_check(self) -> None:
        old = self.run.plan.todos[self.todo]

        def store(command: str) -> None:
            new = old._replace(description=with_check(old.description, " && ".join(command.splitlines())))
            self.send(EditTodos(Change(altered=((old, new),))))

        label = f"The check of {old.id}: a command that fails until it is done (empty for none)"
        self.ask(Question(label, store, ("check", old.id), described(old.description), empty=True))

    def cannot_changes(self) -> str:
        changed = len(self.run.revisions) > 1 or messages.edits(self.run)
        return "" if changed else "This is the first revision, and you have not edited it."

    def action_changes(self) -> None:
        run, blocks = self.run, list[Block]()
        versions = [*run.revisions[-2:], Revision(run.plan_text, run.plan)]
        titles = [f"Revision {len(run.revisions) - 1} to {len(run.revisions)}", "Your edits"][3 - len(versions) :]
        for title, (old, new) in zip(titles, pairwise(versions), strict=True):
            parts = {
                "text": text_diff(old.text, new.text),
                "todos": "\n".join(Change.between(old.plan, new.plan).lines()),
            }
            blocks += [DiffLines(diff, head=marks.section(f"{title}: {what}")) for what, diff in parts.items() if diff]
        pane = Text("What changed", lambda: blocks or [[para("Nothing changed.", "dim")]])
        self.app.push_screen(Viewer(self.fleet, pane))
