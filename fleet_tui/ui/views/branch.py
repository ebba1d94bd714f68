"""The rows of the branch's preview."""

from fleet_tui.core.branch import BranchCommit, Draft, Finding, LeftOut, Verdict, how_it_was_checked, verdict_of
from fleet_tui.core.branch_parts import PartFile
from fleet_tui.core.text import clock, listing, one_line, plural
from fleet_tui.ui.rows import Para, Row, Span, cut, cut_start, fit, line, para, phrase, width_of
from fleet_tui.ui.views import marks

_MARKS: dict[Verdict, Span] = {
    "": marks.glyph("waiting"),
    "checking": marks.glyph("running"),
    "passed": marks.glyph("done"),
    "failed": marks.glyph("failed"),
    "unknown": ("? ", "warn"),
}
_AROUND_A_PATH = 5
"""The box and the gap before the sizes take this many cells."""


def running(draft: Draft, now: float, width: int) -> Row:
    """Say what runs, and for how long. The clock is never cut off."""
    if not draft.running:
        return ()
    elapsed = phrase(f" {clock(max(0, now - draft.running_since))}", "dim")
    return *cut(phrase(one_line(draft.running), "run"), width - width_of(elapsed)), *elapsed


def outcome(commit: BranchCommit, *, is_settled: bool) -> Row:
    if is_settled and not commit.verdict:
        return phrase("not checked", "dim")
    if commit.verdict == "failed":
        return phrase("failed", "bad")
    if commit.verdict == "unknown":
        return phrase("not checked", "warn")
    return phrase(one_line(commit.how), "dim")


def commit_row(verdict: Verdict, subject: str, sizes: Row, how: Row, widths: tuple[int, int]) -> Para:
    """The widths are those of the columns for the sizes and for how it was checked."""
    sizes_width, how_width = widths
    tail = fit(sizes, sizes_width)
    if how_width:
        tail = (*tail, ("  ", ""), *fit(how, how_width))
    return line(_MARKS[verdict], (one_line(subject), ""), tail=tail)


def left_out_row(files: tuple[LeftOut, ...], width: int) -> Para:
    tone = "warn" if files[0].reason == "lost" else "dim"
    why = cut(phrase(one_line(files[0].why), tone), width * 3 // 5)
    names = listing((one.path for one in files), 3)
    return line(("− ", tone), (one_line(names), ""), tail=why)


def file_row(file: PartFile, is_in: bool, sizes: Row, width: int) -> Para:
    if not file.whose:
        box = ("    ", "")
    elif is_in:
        box = ("[x] ", "ok")
    else:
        box = ("[ ] ", "dim")
    remark = phrase(" inferred", "dim") if file.inferred else ()
    if not is_in:
        sizes = tuple((text, "dim") for text, _ in sizes)
    path = cut_start(one_line(file.path), width - _AROUND_A_PATH - width_of(remark) - width_of(sizes))
    return line(box, (path, "" if is_in else "dim"), *remark, tail=sizes)


def failures(draft: Draft) -> list[Finding]:
    return [finding for finding in draft.findings if finding.verdict == "failed"]


def finding_in_words(finding: Finding) -> str:
    return f"In “{finding.commit}”: {finding.why}" if finding.commit else finding.why


def verdict_lines(draft: Draft) -> list[Para]:
    """Say how the branch as a whole was checked, and why anything did not pass."""
    remarks = [para(remark, "warn", (("! ", "warn"),)) for remark in draft.remarks]
    if not draft.commits:
        return remarks
    whole = tuple(finding for finding in draft.findings if not finding.commit)
    verdict = verdict_of(whole)
    sentence = how_it_was_checked(draft.findings)
    if not (verdict or draft.is_settled or draft.is_skipped):
        verdict = "checking"
        sentence = "It is being checked."
    tone = {"failed": "bad", "unknown": "warn"}.get(verdict, "")
    lines = [para(sentence, tone, (_MARKS[verdict],))]
    for finding in draft.findings:
        if finding.verdict in ("failed", "unknown"):
            mark = _MARKS[finding.verdict]
            lines.append(para(finding_in_words(finding), mark[1], (mark,)))
    if draft.is_skipped and draft.is_settled and verdict:
        unchecked = [commit for commit in draft.commits if not commit.verdict]
        if unchecked:
            lines.append(para(f"The checks of {plural(len(unchecked), 'commit')} were skipped.", "", (_MARKS[""],)))
    return lines + remarks
