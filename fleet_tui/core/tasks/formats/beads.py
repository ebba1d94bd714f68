"""Reads beads' issues.jsonl, which has one issue on each line."""

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import linking
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.items import Item, Parsed
from fleet_tui.core.tasks.records import Record
from fleet_tui.core.text import joined, listing

WHY_NO_TICKS = (
    "It is an export of beads' database, which would overwrite any mark in it. Close the issues with `bd close`."
)
_CONDITIONAL = "conditional-blocks"
_BLOCKING = ("blocks", "waits-for", _CONDITIONAL)
_DONE = ("closed", "done")
_WORKABLE = ("open", "in progress", "hooked", "")
_GROUPS = ("epic", "molecule")
_NO_WORK = ("message", "event", "agent", "role", "rig")
_SECTIONS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}


def read(document: Document) -> Parsed | None:
    values = document.json
    is_a_list = len(values) == 1 and isinstance(values[0], list)
    if is_a_list:
        values = values[0]
    if not any(_is_an_issue(value, is_on_a_line=not is_a_list) for value in values):
        return None
    if not all(isinstance(value, Record) for value in values):
        raise BadInput("each of its lines must be a JSON object.")
    # A merge can leave two lines for one issue, and the later of them counts.
    issues = {issue.id(): issue for issue in values if issue.text("_type") in ("", "issue")}
    item_of = {issue: _item(issue) for issue in issues.values()}
    parent_of = {}
    for issue, item in item_of.items():
        if parents := _targets(issue, "parent-child"):
            parent_of[item] = parents[0]
    items, notes = linking.link(linking.nested(list(item_of.values()), parent_of))
    conditional = [item.id for issue, item in item_of.items() if _targets(issue, _CONDITIONAL) and not item.done]
    if conditional:
        notes.append(f"Meant only for when what they wait for fails, but run in any case: {listing(conditional, 12)}.")
    return Parsed("beads' issues.jsonl", items, notes, needs_a_list=True, why_no_ticks=WHY_NO_TICKS)


def _is_an_issue(value: object, *, is_on_a_line: bool) -> bool:
    if not (isinstance(value, Record) and value.fields.keys() >= {"id", "title"}):
        return False
    if "issue_type" in value.fields:
        return True
    has_a_list_of_tasks = value.fields.keys() & {"tasks", "userStories"}
    return is_on_a_line and value.status() in ("open", "in progress", "closed") and not has_a_list_of_tasks


def _targets(issue: Record, *kinds: str) -> list[str]:
    """Return the ids that an issue has a dependency of these kinds on."""
    ids = []
    for dependency in issue.records("dependencies"):
        kind = dependency.text("type") or dependency.text("dependency_type") or "blocks"
        if kind.lower().replace("_", "-") in kinds:
            ids += dependency.ids("depends_on_id") or [dependency.id()]
    return ids


def _item(issue: Record) -> Item:
    status = issue.status()
    kind = issue.text("issue_type").lower()
    paragraphs = [issue.text("title"), issue.text("description")]
    paragraphs += [f"{label}:\n{issue.text(key)}" for key, label in _SECTIONS.items() if issue.text(key)]
    held_as = ""
    if status not in (*_WORKABLE, *_DONE):
        held_as = status
    elif kind == "gate" and status not in _DONE:
        held_as = "gate"
    return Item(
        id=issue.id(),
        title=issue.text("title"),
        text=joined(*paragraphs),
        line=issue.line,
        done=status in _DONE,
        cancelled=status == "tombstone" or kind in _NO_WORK or issue.text("is_template") == "true",
        held_as=held_as,
        has_own_work=kind not in _GROUPS,
        needs=[*_targets(issue, *_BLOCKING)],
    )
