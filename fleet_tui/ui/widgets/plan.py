"""The plan's text, with the user's comments under the blocks that they are about."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

from fleet_tui.core.change import Change
from fleet_tui.core.text import listing, one_line, plural, revealed
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Block, Lines, Para, Row, para
from fleet_tui.ui.views import checks
from fleet_tui.ui.views.markdown import Piece, markdown, pieces
from fleet_tui.ui.widgets.pager import Chooser, Pager

MOST_DRAWN = 60_000
"""A longer plan is shown as plain text."""
MOST_ABOVE = 12
"""A longer list of checks stands below the plan."""


class PlanText(Pager):
    ABOUT = "plan.md, as the agent writes it."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="plan")
        self.fleet = fleet
        self.keys: list[tuple[str, int]] = []
        """What a comment on each block is filed under."""

    def version(self) -> Hashable:
        run = self.fleet.run
        return (
            run.plan_text,
            run.approval,
            self.fleet.ticks,
            len(run.notices),
            run.quota_warning,
            run.reviewable and tuple(run.plan.todos.values()),
            tuple(self.fleet.comments.items()),
        )

    def cautions(self) -> list[str]:
        return []

    def checks(self) -> list[Para]:
        return []

    def summary(self) -> str:
        return ""

    def build(self) -> Sequence[Block]:
        comments, blocks, self.keys = dict(self.fleet.comments), list[Block](), []
        width, seen = self.room[0] - self.GUTTER, Counter[str]()
        found = _pieces(self.fleet.run.plan_text, width)
        if summary := self.summary():
            found = [
                Piece(summary, [para("The agent's summary", "dim bold"), *markdown(summary, width), Para()]),
                *found,
            ]
        if listed := self.checks():
            if len(listed) <= MOST_ABOVE:
                found = [Piece("The checks", [*listed, Para()]), *found]
            else:
                pointer = para("The todos' checks are listed below the plan. They run once you approve.", "warn")
                found = [Piece("The checks", [pointer]), *found, Piece("The checks", [Para(), *listed])]
        found = [Piece(text, [para(text, "warn", (("! ", "warn"),))]) for text in self.cautions()] + found
        for source, paras in found:
            key, end = (source, seen[source]), len(paras) - (paras[-1:] == [Para()])
            seen[source] += 1
            comment = _comment(comments.pop(key).text) if key in comments else []
            blocks.append([*paras[:end], *comment, *paras[end:]])
            self.keys.append(key)
        for key, left in comments.items():
            about = "the todo" if key[1] < 0 else "text that has since changed:"
            place = len(blocks) if key[1] < 0 else 0  # one that lost its block must not get lost itself
            blocks.insert(place, [para(f"On {about} {one_line(left.about, 200)}", "dim italic"), *_comment(left.text)])
            self.keys.insert(place, key)
        return blocks or [[para("No plan has been written yet.", "dim")]]

    def heading(self) -> Row:
        return (("Plan", "bold"),)

    def whole_text(self) -> str:
        return self.fleet.run.plan_text


@lru_cache(maxsize=2)
def _pieces(text: str, width: int) -> list[Piece]:
    if len(text) > MOST_DRAWN:
        return [Piece(line, [Para(((revealed(line), "bold" * line.startswith("#")),))]) for line in text.split("\n")]
    return pieces(text, width) if text else []


def _comment(text: str) -> list[Para]:
    return list(Lines(text, "warn", (("  ✎ ", "warn"),)))


class PlanReview(PlanText, Chooser):
    ABOUT = "The plan, one block at a time. Comments stay here until you send them with your feedback."

    def cautions(self) -> list[str]:
        run = self.fleet.run
        found = self._choices()
        if not run.reviewable:
            return found
        if run.quota_warning:
            found.append(run.quota_warning)
        if run.rights.saved:
            saved = "everything" if "*" in run.rights.saved else ", ".join(run.rights.saved)
            found.append(f"Copilot's saved settings allow without asking: {saved}")
        return found + run.notices

    def _choices(self) -> list[str]:
        fleet, keyed, name = self.fleet, self.app.keymap.fill_in, self.fleet.session.traits.task_file
        ticks = fleet.run.ticks if fleet.ticks is None else fleet.ticks
        found = [f"{keyed('{tick}')} [{' x'[ticks]}] tick the boxes in {name} as their todos are done"] * bool(name)
        found += [f"{keyed('{drop_optional}')} drops the optional tasks: {listing(fleet.optional)}"] * bool(
            fleet.optional
        )
        return found * fleet.run.reviewable

    def checks(self) -> list[Para]:
        return checks.for_approval(self.fleet.run) if self.fleet.run.reviewable else []

    def summary(self) -> str:
        run = self.fleet.run
        summary = run.approval.summary.strip() if run.approval else ""
        return "" if summary == run.plan_text.strip() else summary

    @property
    def chosen(self) -> tuple[str, int] | None:
        return self.keys[min(self.cursor, len(self.keys) - 1)] if self.count() and self.keys else None

    def heading(self) -> Row:
        run = self.fleet.run
        title = ("Approve the plan?" if run.reviewable else "Plan", "bold")
        if len(run.revisions) < 2:
            return (title, (" · revision 1" * bool(run.revisions), "dim"))
        brief = Change.between(run.revisions[-2].plan, run.revisions[-1].plan).brief()
        return (title, (" · ", "faint"), (f"revision {len(run.revisions)}{', ' * bool(brief)}{brief}", "accent"))

    def corner(self) -> Row:
        return ((f"✎ {plural(len(self.fleet.comments), 'comment')}", "warn"),) if self.fleet.comments else ()
