"""The forms in which the user edits a todo, or the plan's text."""

from collections.abc import Hashable, Iterable, Sequence

from textual.screen import ModalScreen
from textual.widget import Widget

from fleet_tui.core import change
from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure
from fleet_tui.core.plan import Todo
from fleet_tui.core.text import one_line
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, para
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.widgets.prompt import Field, as_shown
from fleet_tui.ui.widgets.todos import Todos


class DraftFields:
    """The fields of a form. Their text is kept as a draft until it has been stored."""

    def __init__(self, app: BaseApp, draft: Hashable, labels: dict[str, str], originals: dict[str, str]) -> None:
        self._app = app
        self._draft = draft
        self._originals = originals
        self.by_name = {name: Field(label, id=f"field-{name}") for name, label in labels.items()}

    def fill(self) -> None:
        for name, field in self.by_name.items():
            field.put(self._app.drafts.pop(self._key(name), self._originals[name]))

    def _key(self, name: str) -> Hashable:
        """A draft comes back only for the text that it began from. It would otherwise undo a later change."""
        return self._draft, name, self._originals[name]

    def edited(self) -> dict[str, str]:
        """Return only the texts that changed. A field shows control characters as pictures; the original keeps them."""
        edited = {}
        for name, field in self.by_name.items():
            if field.text != as_shown(self._originals[name]):
                edited[name] = field.text
        return edited

    def as_drafts(self) -> dict[Hashable, str]:
        return {self._key(name): text for name, text in self.edited().items()}

    def keep_drafts(self) -> None:
        self._app.drafts.update(self.as_drafts())

    def hint(self) -> Para:
        text = "{back} leaves without saving, and keeps what you typed for next time."
        return para(self._app.keymap.fill_in(text), "dim")


class TodoForm(Page[Change], ModalScreen[Change]):
    BINDINGS = [
        *bind("submit", show="save"),
        *bind("next_pane", show="next field"),
        *bind("up", "previous_pane"),
        *bind("down", "next_pane"),
    ]

    def __init__(self, fleet: FleetView, old: Todo | None) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        self.fleet = fleet
        self._old = old
        labels = {
            "title": f"Title of {one_line(old.id)}" if old else "Title of the new todo",
            "description": "Description: all that a worker with no context needs",
            "needs": "Depends on: todo ids, parted by commas",
            "id": "Id (left empty, it is made from the title)",
        }
        originals = (old or Todo(""))._asdict()
        originals["needs"] = ", ".join(fleet.run.plan.graph.needs[old.id]) if old else ""
        draft = ("todo", old.id if old else None)
        self.fields = DraftFields(self.app, draft, labels, originals)

    def body(self) -> Iterable[Widget]:
        todos = Todos(self.fleet)
        todos.can_focus = False
        return [*self.fields.by_name.values(), todos]

    def start(self) -> None:
        self.fields.fill()
        super().start()

    def news(self) -> Sequence[Para]:
        return [self.fields.hint()]

    def unsent(self) -> list[str]:
        return list(self.fields.edited().values())

    def leave(self) -> None:
        self.fields.keep_drafts()
        super().leave()

    def action_submit(self) -> None:
        try:
            self.dismiss(change.saving(self.fleet.run.plan, self._old, self._typed_todo(), self._typed_needs()))
        except Failure as failure:
            self.app.say(str(failure), "bad")

    def _typed_todo(self) -> Todo:
        edited = {name: text.strip() for name, text in self.fields.edited().items() if name != "needs"}
        if "id" in edited:
            edited["id"] = " ".join(edited["id"].split())
        return (self._old or Todo(""))._replace(**edited)

    def _typed_needs(self) -> list[str]:
        """Return each id once. Spaces also part ids, except inside one that the plan knows."""
        plan = self.fleet.run.plan
        known = {*plan.todos, *plan.graph.needed_by}
        needs = []
        for part in self.fields.by_name["needs"].text.replace("\n", ",").split(","):
            if part.strip() in known:
                needs.append(part.strip())
            else:
                needs += part.split()
        return list(dict.fromkeys(needs))


class PlanForm(Page[str], ModalScreen[str]):
    BINDINGS = [*bind("save", show=True), *bind("submit")]

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        label = "plan.md (set $VISUAL or $EDITOR to use your own editor)"
        self.fields = DraftFields(self.app, "plan", {"plan": label}, {"plan": fleet.run.plan_text})
        self._editor = self.fields.by_name["plan"]

    def body(self) -> Iterable[Widget]:
        yield self._editor

    def start(self) -> None:
        self.fields.fill()
        super().start()
        self._editor.move_cursor((0, 0))

    def news(self) -> Sequence[Para]:
        return [self.fields.hint()]

    def unsent(self) -> list[str]:
        return list(self.fields.edited().values())

    def leave(self) -> None:
        self.fields.keep_drafts()
        super().leave()

    def action_submit(self) -> None:
        self._editor.action_newline()

    def action_save(self) -> None:
        self.dismiss(self._editor.text)
