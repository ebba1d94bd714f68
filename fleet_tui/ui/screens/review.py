"""The exit dialog: the plan, its graph, advice, and the four ways out of plan mode."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import cast

from textual.widget import Widget

from fleet_tui.core import commands, messages
from fleet_tui.core.advice import Advice, advise
from fleet_tui.core.change import Change, text_diff
from fleet_tui.core.errors import Failure
from fleet_tui.core.messages import Comment
from fleet_tui.core.state import ACTIONS, Revision
from fleet_tui.core.text import one_line, plural
from fleet_tui.ui.rows import DiffLines, Para, Row, line, para, wrap
from fleet_tui.ui.screens.base import RunPage, Viewing
from fleet_tui.ui.screens.editors import edit_plan
from fleet_tui.ui.screens.simple import Text
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.bound import Bound
from fleet_tui.ui.widgets.inspector import Glance
from fleet_tui.ui.widgets.pager import Block, Chooser
from fleet_tui.ui.widgets.plan import PlanReview
from fleet_tui.ui.widgets.todos import Todos

FEEDBACK = "feedback"


class Actions(Bound, Chooser):
    HINTS = ("open",)
    LABELS = {"open": "approve"}
    ABOUT = "The four ways out of plan mode. Nothing is approved until you take one."

    @property
    def recommended(self) -> str:
        return self.run.approval.recommended if self.run.approval else ""

    def version(self) -> Hashable:
        return self.recommended

    def build(self) -> Sequence[Block]:
        return [
            [
                line(
                    (f"{n}  ", "dim"),
                    (name.ljust(18), "bold"),
                    (what, ""),
                    ("   recommended" * (name == self.recommended), "ok"),
                )
            ]
            for n, (name, what) in enumerate(ACTIONS.items(), 1)
        ]

    def heading(self) -> Row:
        return (("How to go on", "bold"),)

    def do_open(self) -> None:
        cast("Review", self.screen).approve(list(ACTIONS)[self.cursor])


class Advices(Bound, Chooser):
    HINTS = ("move", "use_advice")
    ABOUT = "What speaks against giving this plan to a fleet as it is. It never stands in the way of approval."

    def __init__(self) -> None:
        super().__init__(id="advice")
        self.found: list[Advice] = []

    def version(self) -> Hashable:
        return self.run.version

    def build(self) -> Sequence[Block]:
        self.found = advise(self.run.plan, self.run.cap)
        return [[para(advice.sentence, "warn")] for advice in self.found]

    def heading(self) -> Row:
        return (("Advice", "bold"), (f" · {self.cursor + 1} of {len(self.found)}" * (len(self.found) > 1), "dim"))

    def corner(self) -> Row:
        return ((self.shell.keyed("{use_advice} makes it feedback"), "dim"),)

    def do_open(self) -> None:
        cast("Review", self.screen).do_use_advice()


class Review(RunPage):
    TAKES = ("todos", "navigation")
    HINTS = ("request_changes", "comment", "edit", "changes", "back", "next_pane", "add_todo", "delete_todo", "undo")
    ABOUT = "Read the plan and walk its graph; comment, edit, or ask for changes; then choose how it is carried out."

    def __init__(self) -> None:
        super().__init__()
        self.plan, self.todos = PlanReview(), Todos(reviewing=True)
        self.actions, self.advice = Actions(id="actions"), Advices()
        self._approval: Hashable = None

    def body(self) -> Iterable[Widget]:
        return self.plan, self.todos, Glance(), self.advice, self.actions

    def stops(self) -> list[Widget]:
        return sorted(super().stops(), key=lambda pane: pane is not self.actions)

    def arrange_panes(self) -> None:
        run, (width, height) = self.run, self.app.size
        advised = run.reviewable and bool(self.advice.count())
        cramped = height < 30 and self.question is not None
        self.only(actions=run.reviewable and not cramped, advice=advised, glance=not self.narrow)
        self.LABELS = {"back": "later" if width < 100 else "decide later"} if run.reviewable and not self.zoomed else {}
        graph_width, graph_height = self.todos.wanted(width if self.narrow else width // 2, height * 2 // 7)
        rows: list[int | str] = ["1fr", graph_height] if self.narrow else [graph_height, "1fr"]
        if advised:
            rows.append(
                2 + min(max(2, height // 10), sum(len(wrap(para(a.sentence), width - 6)) for a in self.advice.found))
            )
        rows += [len(ACTIONS) + 2] * (run.reviewable and not cramped)
        right = max(width * 2 // 5, 54, min(graph_width, width * 3 // 5))
        self.lay(self.get_widget_by_id("body"), ["1fr"] if self.narrow else ["1fr", right], rows)
        if run.reviewable and self._approval != (run.approval or True):
            self._approval = run.approval or True
            names = list(ACTIONS)
            self.actions.cursor = names.index(self.actions.recommended) if self.actions.recommended in names else 1

    @property
    def decided_elsewhere(self) -> bool:
        return self._approval is not None and not self.run.reviewable and not self.typing

    def news(self) -> Sequence[Para]:
        if self.run.fault or not self.run.reviewable:
            return super().news()
        unsent = self._unsent()
        return [para(self.shell.keyed(f"Not sent yet: {unsent}. {{request_changes}} sends."), "dim")] if unsent else ()

    async def leave(self) -> None:
        shell, waiting = self.shell, self.run.reviewable
        await super().leave()
        if waiting:  # so that the key which returns is not typed into the prompt below
            shell.page.set_focus(next(iter(shell.page.stops()), None))

    def _open_to_change(self) -> bool:
        return self.run.reviewable

    can_choose = can_request_changes = can_comment = _open_to_change

    def _insist(self) -> None:
        if not self.run.reviewable:
            raise Failure("The plan is not up for review now.")

    # Deciding

    def do_choose(self) -> None:
        self._insist()
        if self.shell.number < len(ACTIONS):
            self.put_aside()
            self.unzoom()
            self.actions.move_to(self.shell.number)
            self.set_focus(self.actions)

    def _unsent(self) -> str:
        comments = plural(len(self.desk.comments), "comment") if self.desk.comments else ""
        return " and ".join(filter(None, [comments, "your feedback" * (FEEDBACK in self.shell.drafts)]))

    def approve(self, action: str) -> None:
        self.put_aside()
        if not self._unsent():
            self._decide(action, "")
            return
        feedback = self.shell.drafts.get(FEEDBACK, "")
        self.choose(
            f"Not sent yet: {self._unsent()}. What should happen with that?",
            s=("send, and get a revision", partial(self._decide, None, feedback)),
            a=("approve, and pass it on", partial(self._decide, action, feedback)),
            d=("drop it, approve", partial(self._decide, action, None)),
        )

    def _decide(self, action: str | None, feedback: str | None) -> None:
        """Approve, or with no action ask for changes. With no feedback at all, the comments are dropped too."""
        fleet, desk = self.fleet, self.desk
        remarks = "" if feedback is None else messages.review(feedback, desk.comments.values())
        if not (action or remarks or messages.edits(self.run)):
            raise Failure("Say what should change, or comment on the plan first.")
        if feedback:
            fleet.drafts[FEEDBACK] = feedback  # until the runtime has taken it

        async def decided() -> None:
            await fleet.command(commands.Approve(action, remarks) if action else commands.RequestChanges(remarks))
            desk.comments.clear()
            fleet.drafts.pop(FEEDBACK, None)

        fleet.pop_screen()
        fleet.later(decided)

    def do_request_changes(self) -> None:
        self._insist()
        along = f" (sent with {plural(len(self.desk.comments), 'comment')})" if self.desk.comments else ""
        self.ask(f"Feedback: what should change?{along}", partial(self._decide, None), draft=FEEDBACK, empty=True)

    def can_use_advice(self) -> bool:
        return self.run.reviewable and bool(self.advice.found)

    def do_use_advice(self) -> None:
        if not self.can_use_advice():
            raise Failure("There is no advice on this plan.")
        self.do_request_changes()
        feedback = self.advice.found[min(self.advice.cursor, len(self.advice.found) - 1)].feedback
        if feedback not in self.prompt.text:
            self.prompt.put("\n".join(filter(None, [self.prompt.text, feedback])))
        self.advice.move_to((self.advice.cursor + 1) % len(self.advice.found))

    # Comments, edits and revisions

    def do_comment(self) -> None:
        self._insist()
        comments, todos = self.desk.comments, self.run.plan.todos
        self.plan.count()
        if self.focused is self.todos:
            key = self.fleet.the_todo(), -1
        elif self.plan.keys:
            key = self.plan.keys[min(self.plan.cursor, len(self.plan.keys) - 1)]
        else:
            raise Failure("The plan has no text to comment on; its todos can take comments.")
        old = comments.get(key) or Comment(key[0], "", todos[key[0]].title if key[1] < 0 else None)

        def keep(text: str) -> None:
            if text:
                comments[key] = old._replace(text=text)
            else:
                comments.pop(key, None)

        label = f"Comment on “{one_line(key[0], 36)}”" + " (empty removes it)" * bool(old.text)
        self.ask(label, keep, draft=key, text=old.text, empty=True, verb="save")

    def can_edit(self) -> bool:
        return self.run.reviewable and self.focused is not self.todos

    async def do_edit(self) -> None:
        self._insist()
        await edit_plan(self.fleet)

    def can_changes(self) -> bool:
        return len(self.run.revisions) > 1 or bool(messages.edits(self.run))

    async def do_changes(self) -> None:
        run, blocks = self.run, list[Block]()
        if not self.can_changes():
            raise Failure("This is the first revision, and you have not edited it.")
        versions = [*run.revisions[-2:], Revision(run.plan_text, run.plan)]
        titles = [f"Revision {len(run.revisions) - 1} to {len(run.revisions)}", "Your edits"][3 - len(versions) :]
        for title, (old, new) in zip(titles, pairwise(versions), strict=True):
            parts = {
                "text": text_diff(old.text, new.text),
                "todos": "\n".join(Change.between(old.plan, new.plan).lines()),
            }
            blocks += [DiffLines(diff, head=marks.section(f"{title}: {what}")) for what, diff in parts.items() if diff]
        await self.app.push_screen(Viewing(Text("What changed", lambda: blocks or [[para("Nothing changed.", "dim")]])))
