"""Makes the plan that a task file's items stand for."""

from collections.abc import Sequence

from fleet_tui.core.errors import BadInput
from fleet_tui.core.plan import Plan, Todo, ring
from fleet_tui.core.tasks import choosing, limits
from fleet_tui.core.tasks.items import LONGEST_TITLE, Item, Parsed, TaskFile
from fleet_tui.core.text import joined, listing, one_line

MANY_TODOS = 50


class _PlanBuilder:
    """Makes the todos. Those of a group share its text, its dependencies and what holds it back."""

    def __init__(self) -> None:
        self.todos: list[Todo] = []
        self.item_of: dict[str, Item] = {}
        self.needs_of: dict[str, list[str]] = {}
        self.optional: list[str] = []
        self.held_as: dict[str, str] = {}
        self.notes: list[str] = []
        self._edge_count = 0
        self._characters = 0

    def add(self, item: Item, groups: list[Item], group_needs: list[str]) -> None:
        needs = self._needs(item, groups)
        if item.has_only_optional_parts and not any(group.optional for group in groups):
            self.notes.append(f"The optional parts of {item.id} are kept, since they alone carry its own work.")
            for child in item.children:
                child.optional = False
        if item.children:
            inside = {one.id for one in item.walk()}
            shared_needs = group_needs + [needed for needed in needs if needed not in inside]
            for child in item.children:
                self.add(child, [*groups, item], shared_needs)
        if item.is_todo:
            self._add_todo(item, groups, group_needs + needs)

    def _needs(self, item: Item, groups: list[Item]) -> list[str]:
        """Return the ids that an item depends on. To depend on its own group says only that it belongs there."""
        ids = []
        for needed in dict.fromkeys(item.needs):
            if isinstance(needed, str):
                ids.append(needed)
            elif needed.is_todo:
                ids.append(needed.id)
            elif needed not in groups:
                ids += [todo.id for todo in needed.todos]
        return ids

    def _add_todo(self, item: Item, groups: list[Item], needs: list[str]) -> None:
        self._edge_count += len(needs)
        if self._edge_count > limits.MOST_EDGES:
            raise BadInput(limits.TOO_MANY_EDGES)
        group_texts = [f"Part of {group.id}: {group.text}" for group in groups]
        description = joined(item.text, *group_texts)
        self._characters += len(description)
        if self._characters > limits.MOST_DESCRIBED:
            raise BadInput(limits.TOO_MUCH_TEXT)
        status = "done" if item.done else "pending"
        self.todos.append(Todo(item.id, item.title, description, status))
        self.item_of[item.id] = item
        self.needs_of[item.id] = needs
        if item.done:
            return
        for one in (*groups, item):
            if one.held_as:
                self.held_as[item.id] = one.held_as
        if any(one.optional for one in (*groups, item)):
            self.optional.append(item.id)

    def plan(self) -> Plan:
        self._make_parents_wait()
        graph = self._plan_so_far().graph
        # What is done waits for nothing, so it is no part of a cycle and misses no dependency.
        for todo, item in self.item_of.items():
            if item.done and todo not in graph.shape.rounds:
                self.needs_of[todo] = []
        return self._plan_so_far()

    def _plan_so_far(self) -> Plan:
        edges = {(todo, needed) for todo, needs in self.needs_of.items() for needed in needs}
        return Plan.of(self.todos, sorted(edges))

    def _make_parents_wait(self) -> None:
        """Make a todo wait for the todos under it, except for those that the file makes wait for it."""
        parents = [item for item in self.item_of.values() if item.children and not item.done]
        if not parents:
            return
        graph = self._plan_so_far().graph
        for parent in parents:
            later = {parent.id, *graph.behind([parent.id])}
            self.needs_of[parent.id] += [todo.id for todo in parent.todos if todo.id not in later]


def as_task_file(path: str, parsed: Parsed, part: Sequence[str]) -> TaskFile:
    builder = _PlanBuilder()
    for item in parsed.items:
        builder.add(item, groups=[], group_needs=[])
    whole = builder.plan()
    choice = choosing.choose(whole, parsed.items, part, builder.held_as)
    plan = choice.plan
    text = parsed.text
    if parsed.needs_a_list:
        text = joined(text, "\n".join(_checklist(parsed.items, plan, indent="")) + "\n")
    return TaskFile(
        path=path,
        format=parsed.format,
        tag=parsed.tag,
        title=one_line(parsed.title or choice.title, LONGEST_TITLE),
        text=text,
        plan=plan,
        titles={todo.id: todo.title for todo in whole.todos.values()},
        optional=tuple(todo for todo in builder.optional if todo in plan.todos),
        notes=(*parsed.notes, *builder.notes, *choice.notes, *_notes_on(plan, builder.item_of, part)),
        faults=tuple(_faults(plan, builder.item_of)),
        part=tuple(part),
        held=tuple(choice.held),
        why_no_ticks=parsed.why_no_ticks,
        has_documents=parsed.has_documents,
    )


def _notes_on(plan: Plan, item_of: dict[str, Item], part: Sequence[str]) -> list[str]:
    notes = []
    open_items = [item_of[todo.id] for todo in plan.todos.values() if todo.status != "done"]
    left_open = [item.id for item in open_items if item.children and all(one.done for one in item.todos[:-1])]
    if left_open:
        notes.append(f"Still open although every part is done, and so run as a todo: {listing(left_open, 12)}.")
    if len(open_items) > MANY_TODOS and not part:
        notes.append(f"{len(open_items):,} tasks are open. To run a part, give --only with ids or a group.")
    return notes


def _faults(plan: Plan, item_of: dict[str, Item]) -> list[str]:
    faults = []
    for todo, needed in plan.graph.missing:
        faults.append(f"{item_of[todo].place}: {todo} depends on {one_line(needed, 60)}, which is not a task.")
    for cycle in plan.graph.walk.cycles:
        first = min((item_of[todo] for todo in cycle), key=lambda item: item.line)
        faults.append(f"{first.place}: these wait for each other: {ring(cycle)}.")
    return faults


def _checklist(items: list[Item], plan: Plan, indent: str) -> list[str]:
    """Return a line for each of the plan's todos, and for the groups that they are in."""
    lines = []
    for item in items:
        under_it = _checklist(item.children, plan, indent + "  ")
        if under_it or item.id in plan.todos:
            box = "[x]" if item.done else "[ ]"
            lines += [f"{indent}- {box} {item.id} {item.title}", *under_it]
    return lines
