"""Editing a todo, and the plan's text."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
from textual.widget import Widget

from fleet_tui.core import change, commands
from fleet_tui.core.errors import Failure
from fleet_tui.core.plan import Todo
from fleet_tui.core.text import decoded, one_line
from fleet_tui.ui.rows import Para, Row, para
from fleet_tui.ui.screens.base import RunPage
from fleet_tui.ui.widgets.bars import Bar, rule
from fleet_tui.ui.widgets.prompt import Prompt
from fleet_tui.ui.widgets.todos import Todos

if TYPE_CHECKING:
    from fleet_tui.ui.app import FleetApp

_FIELDS = {
    "title": "Title",
    "description": "Description: all that a worker with no context needs",
    "needs": "Depends on: todo ids, parted by commas",
    "id": "Id (left empty, it is made from the title)",
}


class Form(RunPage):
    """Fields whose text is kept as a draft until it has been stored."""

    TAKES = ()

    def __init__(self, draft: object, labels: dict[str, str], texts: dict[str, str]) -> None:
        super().__init__()
        self.fields = {name: Prompt(id=f"field-{name}") for name in labels}
        self._draft, self._labels, self._texts = draft, labels, texts

    def body(self) -> Iterable[Widget]:
        for name, field in self.fields.items():
            yield Bar(partial(self._label_of, name), classes="rule")
            yield field

    def _label_of(self, name: str, width: int) -> Row:
        return rule(self._labels[name], self.focused is self.fields[name], width)

    def start(self) -> None:
        for name, field in self.fields.items():
            field.put(self.shell.drafts.pop((self._draft, name), self._texts[name]))
            field.on_arrow = self._cycle if len(self.fields) > 1 else None
        super().start()

    def stops(self) -> list[Widget]:
        return list(self.fields.values())

    @property
    def typing(self) -> bool:
        return True

    def news(self) -> Sequence[Para]:
        return [para(self.shell.keyed("{back} leaves without saving, and keeps what you typed for next time."), "dim")]

    def can_submit(self) -> bool:
        return True

    async def leave(self) -> None:
        typed = {name: field.text for name, field in self.fields.items() if field.text != self._texts[name]}
        self.shell.drafts.update({(self._draft, name): text for name, text in typed.items()})
        await super().leave()


class TodoForm(Form):
    HINTS = ("next_pane",)
    LABELS = {"submit": "save", "next_pane": "next field"}

    def __init__(self, old: Todo | None, needs: list[str]) -> None:
        texts = {**(old or Todo(""))._asdict(), "needs": ", ".join(needs)}
        labels = _FIELDS | {"title": f"Title of {one_line(old.id)}" if old else "Title of the new todo"}
        super().__init__(("todo", old and old.id), labels, texts)
        self._old, self._todos = old, Todos()
        self._todos.can_focus = False

    def body(self) -> Iterable[Widget]:
        yield from super().body()
        yield self._todos

    def arrange_panes(self) -> None:
        self._todos.wanted(self.app.size.width, self.app.size.height // 3)

    async def do_submit(self) -> None:
        plan, old = self.run.plan, self._old or Todo("")
        typed = {name: field.text for name, field in self.fields.items()}
        parts = [part.strip() for part in typed.pop("needs").replace("\n", ",").split(",")]
        known = {*plan.todos, *plan.graph.needed_by}
        needs = list(dict.fromkeys(name for part in parts for name in ([part] if part in known else part.split())))
        # A field shows control characters as pictures; one that was not touched keeps the real ones.
        edited = {name: text.strip() for name, text in typed.items() if text != Prompt.shown(self._texts[name])}
        new = old._replace(**edited)
        new = new._replace(id=" ".join(new.id.split()) if "id" in edited else new.id)
        edit = change.saving(plan, self._old, new, needs)
        await self.fleet.todos.store(edit)
        self.desk.select_todo(edit.added[0].id if edit.added else new.id)
        await self.app.pop_screen()


class PlanForm(Form):
    HINTS = ("save",)

    def __init__(self, text: str) -> None:
        super().__init__("plan", {"plan": "plan.md (set $VISUAL or $EDITOR to use your own editor)"}, {"plan": text})

    def start(self) -> None:
        super().start()
        self.fields["plan"].move_cursor((0, 0))

    def hints(self) -> list[tuple[str, str, str]]:
        return [hint for hint in super().hints() if hint[0] not in ("submit", "newline")]

    async def do_submit(self) -> None:
        self.fields["plan"].do_newline()

    async def do_save(self) -> None:
        await self.fleet.command(commands.WritePlan(self.fields["plan"].text))
        await self.app.pop_screen()


async def edit_plan(app: "FleetApp") -> None:
    editor, text = (
        os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip(),
        app.source.run.plan_text,
    )
    if not editor:
        await app.push_screen(PlanForm(text))
        return
    # A copy, because the runtime's own file may be on another machine.
    with tempfile.NamedTemporaryFile("wb", prefix="plan-", suffix=".md", delete=False) as file:
        file.write(text.encode(errors="replace"))
    path, kept = Path(file.name), False
    try:
        code = await _run_editor(app, editor, path)
        kept = path.read_bytes() != text.encode(errors="replace")
        if code:
            raise Failure(f"The editor ended with exit code {code}, so the plan is unchanged.")
        if kept:
            edited = decoded(path.read_bytes(), "The edited plan")
            await app.command(commands.WritePlan(edited))
            app.say("The plan is saved. The agent is told of your edit when you decide.")
        kept = False
    except (Failure, OSError) as failure:
        raise Failure(f"{failure}{f' Your text is in {path}' * kept}") from failure
    finally:
        if not kept:
            path.unlink(missing_ok=True)


async def _run_editor(app: "FleetApp", editor: str, path: Path) -> int:
    app.away = True
    try:
        command = [word.strip('"') for word in shlex.split(editor, posix=os.name == "posix")]
        program = shutil.which(command[0])
        if program is None:
            raise Failure(f"The editor {command[0]} was not found. Mend $VISUAL or $EDITOR.")
        with app.batch_update(), contextlib.nullcontext() if app.is_headless else app.suspend():
            # In a thread, so that the session's events are still taken in.
            return await anyio.to_thread.run_sync(_call, [program, *command[1:], str(path)])
    except ValueError as error:
        raise Failure(f"$VISUAL or $EDITOR cannot be read: {error}.") from error
    finally:
        app.away = False
        app.refresh(layout=True)


def _call(command: list[str]) -> int:
    """An error must not cross `suspend`, which would leave the terminal to the editor for good."""
    try:
        return subprocess.call(command)
    except OSError:
        return 126
