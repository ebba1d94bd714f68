"""The plan's text, with the user's comments under the blocks that they are about."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

from fleet_tui.core.change import Change
from fleet_tui.core.text import listing, one_line, plural, revealed
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Block, Lines, Para, Row, para, phrase
from fleet_tui.ui.views import checks, models
from fleet_tui.ui.views.markdown import Piece, markdown, pieces
from fleet_tui.ui.views.marks import BLANK
from fleet_tui.ui.widgets.chooser import Chooser
from fleet_tui.ui.widgets.pager import Pager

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
        """For each block, this has the key that a comment on it is filed under."""

    def version(self) -> Hashable:
        run = self.fleet.run
        todos_under_review = tuple(run.plan.todos.values()) if run.reviewable else None
        return (
            run.plan_text,
            run.approval,
            tuple(self.choices()),
            len(run.notices),
            run.quota_warning,
            todos_under_review,
            tuple(run.trials.items()),
            tuple(self.fleet.comments.items()),
        )

    def choices(self) -> list[tuple[str, str]]:
        """Return the keys that a task file's dialog has besides, each with what it does."""
        return []

    def cautions(self) -> list[str]:
        """Return the warnings that stand above the plan."""
        return []

    def checks(self) -> list[Para]:
        """Return the list of the todos' checks."""
        return []

    def summary(self) -> str:
        """Return the agent's summary, which stands above the plan."""
        return ""

    def _all_pieces(self) -> list[Piece]:
        """Return the plan's pieces, and those that stand above and below it."""
        width = self.text_width
        above = [Piece(text, [para(text, "", ((f"{key} ", "run bold"),))]) for key, text in self.choices()]
        above += [Piece(text, [para(text, "warn", (("! ", "warn"),))]) for text in self.cautions()]
        if self.fleet.run.reviewable and (named := models.for_approval(self.fleet.run)):
            above.append(Piece("The models", [*named, BLANK]))
        below = []
        listed_checks = self.checks()
        if len(listed_checks) > MOST_ABOVE:
            pointer = para("The todos' checks are listed below the plan. They run once you approve.", "warn")
            above.append(Piece("The checks", [pointer, BLANK]))
            below.append(Piece("The checks", [BLANK, *listed_checks]))
        elif listed_checks:
            above.append(Piece("The checks", [*listed_checks, BLANK]))
        if summary := self.summary():
            above.append(Piece(summary, [para("The agent's summary", "dim bold"), *markdown(summary, width), BLANK]))
        return [*above, *_plan_pieces(self.fleet.run.plan_text, width), *below]

    def build(self) -> Sequence[Block]:
        unplaced = dict(self.fleet.comments)
        occurrences: Counter[str] = Counter()
        blocks: list[Block] = []
        self.keys = []
        for source, paras in self._all_pieces():
            key = (source, occurrences[source])
            occurrences[source] += 1
            if key in unplaced:
                blocks.append(_with_comment(paras, unplaced.pop(key).text))
            else:
                blocks.append(paras)
            self.keys.append(key)
        for key, comment in unplaced.items():
            is_on_a_todo = key[1] < 0
            if is_on_a_todo:
                about = "the todo"
                place = len(blocks)
            else:
                about = "text that has since changed:"
                place = 0  # a comment that lost its block must not get lost itself
            title = para(f"On {about} {one_line(comment.about, 200)}", "dim italic")
            blocks.insert(place, [title, *_comment_lines(comment.text)])
            self.keys.insert(place, key)
        if not blocks:
            return [[para("No plan has been written yet.", "dim")]]
        return blocks

    def heading(self) -> Row:
        return phrase("Plan", "bold")

    def whole_text(self) -> str:
        return self.fleet.run.plan_text


@lru_cache(maxsize=2)
def _plan_pieces(text: str, width: int) -> list[Piece]:
    if not text:
        return []
    if len(text) > MOST_DRAWN:
        return [_plain_piece(line) for line in text.split("\n")]
    return pieces(text, width)


def _plain_piece(line: str) -> Piece:
    tone = "bold" if line.startswith("#") else ""
    return Piece(line, [Para(((revealed(line), tone),))])


def _comment_lines(text: str) -> Lines:
    return Lines(text, "warn", (("  ✎ ", "warn"),))


def _with_comment(paras: list[Para], comment: str) -> list[Para]:
    """Put the comment under the paragraphs, but above an empty line that ends them."""
    if paras and paras[-1] == BLANK:
        return [*paras[:-1], *_comment_lines(comment), BLANK]
    return [*paras, *_comment_lines(comment)]


class PlanReview(PlanText, Chooser):
    ABOUT = "The plan, one block at a time. Comments stay here until you send them with your feedback."

    def cautions(self) -> list[str]:
        run = self.fleet.run
        if not run.reviewable:
            return []
        found = []
        if run.quota_warning:
            found.append(run.quota_warning)
        if run.rights.saved:
            saved = "everything" if "*" in run.rights.saved else ", ".join(run.rights.saved)
            found.append(f"Copilot's saved settings allow without asking: {saved}")
        return found + run.notices

    def choices(self) -> list[tuple[str, str]]:
        fleet = self.fleet
        if not fleet.run.reviewable:
            return []
        key_of = self.app.keymap.shown
        choices = []
        task_file = fleet.session.traits.task_file
        if task_file and not fleet.session.traits.why_no_ticks:
            ticks = fleet.run.ticks if fleet.ticks is None else fleet.ticks
            box = "[x]" if ticks else "[ ]"
            choices.append((key_of("tick"), f"{box} tick the boxes in {task_file} as their todos are done"))
        if fleet.may_choose_a_worktree:
            box = "[x]" if fleet.run.wants_worktree else "[ ]"
            choices.append((key_of("worktree"), f"{box} work in a worktree, and leave this folder to you"))
        if fleet.optional:
            choices.append((key_of("drop_optional"), f"drops the optional tasks: {listing(fleet.optional)}"))
        return choices

    def checks(self) -> list[Para]:
        run = self.fleet.run
        return checks.for_approval(run) if run.reviewable else []

    def summary(self) -> str:
        run = self.fleet.run
        if run.approval is None:
            return ""
        summary = run.approval.summary.strip()
        return "" if summary == run.plan_text.strip() else summary

    @property
    def chosen(self) -> tuple[str, int] | None:
        """The key that a comment on the block under the cursor is filed under."""
        self.count()  # brings the keys up to date
        if not self.keys:
            return None
        return self.keys[min(self.cursor, len(self.keys) - 1)]

    def heading(self) -> Row:
        run = self.fleet.run
        title = ("Approve the plan?" if run.reviewable else "Plan", "bold")
        if not run.revisions:
            return (title,)
        if len(run.revisions) == 1:
            return title, (" · revision 1", "dim")
        revision = f"revision {len(run.revisions)}"
        if changes := Change.between(run.revisions[-2].plan, run.revisions[-1].plan).brief():
            revision += f", {changes}"
        return title, (" · ", "faint"), (revision, "accent")

    def corner(self) -> Row:
        if not self.fleet.comments:
            return ()
        return phrase(f"✎ {plural(len(self.fleet.comments), 'comment')}", "warn")
