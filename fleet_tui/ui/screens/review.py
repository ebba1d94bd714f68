"""The review of a plan: its text, its graph, advice, and the four ways out of plan mode."""

from collections.abc import Hashable, Iterable, Sequence

from textual.containers import Container
from textual.screen import ModalScreen
from textual.widget import Widget

from fleet_tui.core import messages
from fleet_tui.core.actions import ACTIONS
from fleet_tui.core.advice import Advice, advise
from fleet_tui.core.change import Change, text_diff
from fleet_tui.core.commands import Approve, Ordered, RequestChanges
from fleet_tui.core.facts import facts
from fleet_tui.core.records import Revision
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line, plural
from fleet_tui.core.trials import advice_from_trials
from fleet_tui.ui.bindings import bind_to_part, combined
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, DiffLines, Para, line, para
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.parts.arranging import Arranging
from fleet_tui.ui.screens.parts.part import Target
from fleet_tui.ui.screens.parts.plan import PlanActions, why_not_reviewable
from fleet_tui.ui.screens.parts.steering import NAVIGATION_BINDINGS
from fleet_tui.ui.screens.parts.todos import TodoActions
from fleet_tui.ui.screens.sender import Sender
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.screens.viewer import Viewer
from fleet_tui.ui.views import checks, marks, models, rights
from fleet_tui.ui.widgets.inspector import Glance
from fleet_tui.ui.widgets.menu import Menu
from fleet_tui.ui.widgets.pager import Text
from fleet_tui.ui.widgets.plan import PlanReview
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.sidebar import Sidebar
from fleet_tui.ui.widgets.todos import Todos

LEAST_PLAN_HEIGHT = 3
FEEDBACK = "feedback"
"""The key of the feedback's draft."""
Decision = Approve | RequestChanges


class Review(Page[Decision], ModalScreen[Decision]):
    BINDINGS = combined(
        NAVIGATION_BINDINGS,
        TodoActions.BINDINGS,
        bind("open", show="approve"),
        bind("request_changes changes use_advice next_pane parallelise", show=True),
        bind_to_part("comment edit edit_check add_todo delete_todo undo tick drop_optional", show=True),
        bind_to_part("arrangement try_checks allow_edits review", show=True),
        bind_to_part("allow_programs edit_model"),
        bind("choose"),
        bind("worktree", "app."),
    )
    ABOUT = "Read the plan and walk its graph; comment, edit, or ask for changes; then choose how it is carried out."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        self.fleet = fleet
        self.plan = PlanReview(fleet)
        self.todos = Todos(fleet, reviewing=True)
        self.actions = Menu("How to continue", "Nothing is approved until you take one of these.", id="actions")
        self.advice = Menu("Advice", "What speaks against this plan. It never stands in the way.", id="advice")
        target = Target(self, fleet)
        todo_actions = TodoActions(target)
        plan_actions = PlanActions(target, self.plan, self.todos, todo_actions)
        self._arranging = Arranging(target, plan_actions)
        self.parts = [plan_actions, todo_actions, self._arranging]
        self._sender = Sender(self.app, fleet.session)
        self._sidebar = Sidebar(self.todos, Glance(fleet))
        self._advice_found: list[Advice] = []
        self._advised_version: int | None = None
        self._reviewed: Hashable = None
        """The request for approval that was last up for review here, or True for a plan that came without one."""

    def body(self) -> Iterable[Widget]:
        return Container(self.plan, self._sidebar, id="proposal"), self.advice, self.actions

    def start(self) -> None:
        self.set_focus(self.actions if self.fleet.run.reviewable else self.plan)

    # Following the run

    def follow_state(self) -> None:
        self._show_actions()
        self._show_advice()
        self._share_room()

    def _show_actions(self) -> None:
        run = self.fleet.run
        recommended = run.approval.recommended if run.approval else ""
        under_review: Hashable = run.approval or True
        cursor = None
        if run.reviewable and under_review != self._reviewed:
            self._reviewed = under_review
            cursor = list(ACTIONS).index(recommended if recommended in ACTIONS else "interactive")
        self.actions.show(_action_rows(recommended), cursor)
        self.show_if(self.actions, run.reviewable)
        offer = self._arranging.offer
        allowed = self.fleet.allowed_ahead
        self.actions.note(rights.line(allowed, run.rights.denied, offer, self.app.keymap, self.app.size.width))

    def _show_advice(self) -> None:
        run = self.fleet.run
        if self._advised_version != run.version:
            self._advised_version = run.version
            self._advice_found = []
            if run.reviewable:
                self._advice_found = advice_from_trials(run) + advise(facts(run).goal_plan, run.cap)
        self.advice.show([para(advice.sentence, "warn") for advice in self._advice_found])

    def _share_room(self) -> None:
        """A screen that is narrow and low has no room to stack the plan's text and the graph, so they stay abreast."""
        width, height = self.room
        on_the_graph = self.questions.pane_in_use in (self.todos, self.advice)
        self.show_if(self.advice, self._advice_found and (on_the_graph or self.has_class("-tall")))
        for menu in (self.actions, self.advice):
            if menu.display:
                height -= menu.outer_size.height
        plan_height = LEAST_PLAN_HEIGHT if on_the_graph else min(height // 2, self.plan.content_height())
        if self.has_class("-narrow") and self.has_class("-low"):
            self._sidebar.take_half(width)
        else:
            self._sidebar.fit(width, height, plan_height)

    @property
    def decided_elsewhere(self) -> bool:
        return self._reviewed is not None and not self.fleet.run.reviewable and not self.typing

    def state_news(self) -> Sequence[Para]:
        if arrangement := self.lasting_news():
            return [*self._what_needs_saying(), *arrangement]
        return super().state_news()

    def lasting_news(self) -> Sequence[Para]:
        if self.fleet.run.fault or not self.fleet.run.reviewable:
            return ()
        return [line(*self._arranging.line(self.app.size.width - 2))]

    def _what_needs_saying(self) -> list[Para]:
        if None in self.fleet.run.trials.values():
            return [para(checks.how_the_trial_stands(self.fleet.run), "run")]
        if unsent := self._describe_unsent():
            return [para(self.app.keymap.fill_in(f"Not sent yet: {unsent}. {{request_changes}} sends."), "dim")]
        lines = []
        if self.fleet.run.trials and (outcome := checks.how_the_trial_stands(self.fleet.run)):
            lines.append(para(outcome, "dim"))
        if self._advice_found and self.advice.has_class("-hidden"):
            first, *others = self._advice_found
            more = ((f"+{len(others)} more", "dim"),) if others else ()
            lines.append(line((f"Advice: {one_line(first.sentence)}", "warn"), tail=more))
        return lines

    def _describe_unsent(self) -> str:
        unsent = []
        if self.fleet.comments:
            unsent.append(plural(len(self.fleet.comments), "comment"))
        if FEEDBACK in self.app.drafts:
            unsent.append("your feedback")
        return " and ".join(unsent)

    # Approving

    def cannot_choose(self) -> str:
        return why_not_reviewable(self.fleet.run)

    def action_choose(self, number: int) -> None:
        if number < len(ACTIONS):
            self.questions.put_aside()
            self.minimize()
            self.actions.highlighted = number
            self.set_focus(self.actions)

    def cannot_open(self) -> bool:
        return self.focused is not self.actions or not self.fleet.run.reviewable

    def action_open(self) -> None:
        """Approve the plan with the chosen action, after asking what becomes of remarks that were not sent."""
        action = list(ACTIONS)[self.actions.cursor]
        if action != "exit_only" and (unusable := models.unusable(self.fleet.run)):
            self.app.say(unusable, "bad")
            return
        shown_checks = facts(self.fleet.run).checks_in_the_plan

        def approve(remarks: str) -> None:
            if self.app.may_approve():
                self.dismiss(self._arranging.approval(action, remarks, shown_checks))

        def answered(key: str | None) -> None:
            feedback = self.app.drafts.get(FEEDBACK, "")
            if key == "s":
                self._request_changes(feedback)
            elif key == "a":
                approve(self._with_comments(feedback))
            elif key == "d":
                approve("")

        self.questions.put_aside()
        if unsent := self._describe_unsent():
            answers = {"s": "send, and get a revision", "a": "approve, and pass it on", "d": "drop it, approve"}
            self.app.push_screen(Confirm(f"Not sent yet: {unsent}. What should happen with that?", **answers), answered)
        else:
            approve(self._with_comments(""))

    # Asking for changes

    def _with_comments(self, feedback: str) -> str:
        return messages.review(feedback, self.fleet.comments.values())

    def _request_changes(self, feedback: str) -> None:
        if feedback:
            self.app.drafts[FEEDBACK] = feedback  # It stays a draft until the runtime has taken it.
        remarks = self._with_comments(feedback)
        if remarks or messages.edits(self.fleet.run) or self._sender.is_pending(Ordered):
            self.dismiss(RequestChanges(remarks))
        else:
            self.app.say("Say what should change, or comment on the plan first.", "bad")

    cannot_request_changes = cannot_choose

    def action_request_changes(self) -> None:
        label = "Feedback: what should change?"
        if self.fleet.comments:
            label += f" (sent with {plural(len(self.fleet.comments), 'comment')})"
        self.questions.ask(Question(label, self._request_changes, FEEDBACK, empty=True))

    def cannot_parallelise(self) -> str:
        if reason := why_not_reviewable(self.fleet.run):
            return reason
        plan = facts(self.fleet.run).goal_plan
        is_one_chain = len(plan.todos) > 1 and len(plan.graph.shape.chain) == len(plan.todos)
        return "" if is_one_chain else "The todos are no single chain."

    def action_parallelise(self) -> None:
        self.dismiss(RequestChanges(self._with_comments(messages.PARALLELISE)))

    def cannot_use_advice(self) -> str:
        return "" if self._advice_found else "There is no advice on this plan."

    def action_use_advice(self) -> None:
        self.action_request_changes()
        cursor = self.advice.cursor
        feedback = self._advice_found[cursor].feedback
        typed = self.prompt.text
        if feedback not in typed:
            self.prompt.put(f"{typed}\n{feedback}" if typed else feedback)
        self.advice.highlighted = (cursor + 1) % len(self._advice_found)

    # Revisions

    def cannot_changes(self) -> str:
        if len(self.fleet.run.revisions) > 1 or messages.edits(self.fleet.run):
            return ""
        return "This is the first revision, and you have not edited it."

    def action_changes(self) -> None:
        blocks = _what_changed(self.fleet.run)
        self.app.push_screen(Viewer(self.fleet, Text("What changed", lambda: blocks)))


def _action_rows(recommended: str) -> list[Para]:
    rows = []
    for number, (name, meaning) in enumerate(ACTIONS.items(), 1):
        remark = "   recommended" if name == recommended else ""
        rows.append(line((f"{number}  ", "dim"), (name.ljust(18), "bold"), (meaning, ""), (remark, "ok")))
    return rows


def _what_changed(run: Run) -> list[Block]:
    """Return the differences between the last two revisions, and then the user's own edits."""
    count = len(run.revisions)
    blocks: list[Block] = []
    if count > 1:
        blocks += _differences(f"Revision {count - 1} to {count}", run.revisions[-2], run.revisions[-1])
    if count > 0:
        blocks += _differences("Your edits", run.revisions[-1], Revision(run.plan_text, run.plan))
    return blocks or [[para("Nothing changed.", "dim")]]


def _differences(title: str, old: Revision, new: Revision) -> list[Block]:
    diffs = {
        "text": text_diff(old.text, new.text),
        "todos": "\n".join(Change.between(old.plan, new.plan).lines()),
    }
    return [DiffLines(diff, head=marks.section(f"{title}: {what}")) for what, diff in diffs.items() if diff]
