"""Editing a todo, and the plan's text."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from textual.screen import ModalScreen
from textual.widget import Widget

from fleet_tui.core import change
from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure
from fleet_tui.core.plan import Todo
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, para
from fleet_tui.ui.screens.run_page import RunPage
from fleet_tui.ui.widgets.prompt import Field, as_shown
from fleet_tui.ui.widgets.todos import Todos

T = TypeVar("T")
_FIELDS = {
    "description": "Description: all that a worker with no context needs",
    "needs": "Depends on: todo ids, parted by commas",
    "id": "Id (left empty, it is made from the title)",
}


class Form(RunPage[T], ModalScreen[T]):
    """Fields whose text is kept as a draft until it has been stored."""

    def __init__(self, fleet: FleetView, draft: Hashable, labels: dict[str, str], texts: dict[str, str]) -> None:
        super().__init__(fleet)
        self.fields = {name: Field(label, id=f"field-{name}") for name, label in labels.items()}
        self._draft, self._texts = draft, texts

    def body(self) -> Iterable[Widget]:
        return self.fields.values()

    def start(self) -> None:
        for name, field in self.fields.items():
            field.put(self.app.drafts.pop((self._draft, name), self._texts[name]))
        super().start()

    def news(self) -> Sequence[Para]:
        kept = "{back} leaves without saving, and keeps what you typed for next time."
        return [para(self.app.keymap.fill_in(kept), "dim")]

    def edited(self) -> dict[str, str]:
        """A field shows control characters as pictures; one that was not touched keeps the real ones."""
        return {name: field.text for name, field in self.fields.items() if field.text != as_shown(self._texts[name])}

    def unsent(self) -> list[str]:
        return list(self.edited().values())

    def as_drafts(self) -> dict[Hashable, str]:
        return {(self._draft, name): text for name, text in self.edited().items()}

    def leave(self) -> None:
        self.app.drafts.update(self.as_drafts())
        super().leave()


class TodoForm(Form[Change]):
    BINDINGS = [
        *bind("submit", show="save"),
        *bind("next_pane", show="next field"),
        *bind("up", "previous_pane"),
        *bind("down", "next_pane"),
    ]

    def __init__(self, fleet: FleetView, old: Todo | None) -> None:
        texts = {**(old or Todo(""))._asdict(), "needs": ", ".join(fleet.run.plan.graph.needs[old.id] if old else ())}
        labels = {"title": f"Title of {one_line(old.id)}" if old else "Title of the new todo"} | _FIELDS
        super().__init__(fleet, ("todo", old and old.id), labels, texts)
        self._old = old

    def body(self) -> Iterable[Widget]:
        todos = Todos(self.fleet)
        todos.can_focus = False
        return *super().body(), todos

    def action_submit(self) -> None:
        plan, edited = self.run.plan, {name: text.strip() for name, text in self.edited().items() if name != "needs"}
        parts = [part.strip() for part in self.fields["needs"].text.replace("\n", ",").split(",")]
        known = {*plan.todos, *plan.graph.needed_by}
        needs = list(dict.fromkeys(name for part in parts for name in ([part] if part in known else part.split())))
        new = (self._old or Todo(""))._replace(**edited)
        new = new._replace(id=" ".join(new.id.split()) if "id" in edited else new.id)
        try:
            self.dismiss(change.saving(plan, self._old, new, needs))
        except Failure as failure:
            self.app.say(str(failure), "bad")


class PlanForm(Form[str]):
    BINDINGS = [*bind("save", show=True), *bind("submit")]

    def __init__(self, fleet: FleetView) -> None:
        label = "plan.md (set $VISUAL or $EDITOR to use your own editor)"
        super().__init__(fleet, "plan", {"plan": label}, {"plan": fleet.run.plan_text})

    def start(self) -> None:
        super().start()
        self.fields["plan"].move_cursor((0, 0))

    def action_submit(self) -> None:
        self.fields["plan"].action_newline()

    def action_save(self) -> None:
        self.dismiss(self.fields["plan"].text)
