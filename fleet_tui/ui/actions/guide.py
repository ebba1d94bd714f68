"""The help, the palette and the themes: all three list what is declared elsewhere."""

from functools import partial

from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.rows import Lines, Para, para
from fleet_tui.ui.screens.simple import Item, Picking, Reading, Text
from fleet_tui.ui.shell import Shell
from fleet_tui.ui.themes import THEMES
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.pager import Block

_NOT_BY_NAME = ("palette", "choose", "worker_pane", "submit", "newline")


class Guide:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def _usable(self) -> list[str]:
        shell = self._shell
        return [name for name in KEYS if shell.knows(name) and not shell.refusal(name) and name != "submit"]

    async def do_help(self) -> None:
        shell, names = self._shell, self._usable()
        here = [name for name in names if hasattr(shell.focused, f"do_{name}")]
        about = "\n\n".join(filter(None, [getattr(shell.focused, "ABOUT", ""), shell.page.ABOUT]))
        blocks: list[Block] = [Lines(about)]
        for title, group in (("In this pane", here), ("On this screen", [name for name in names if name not in here])):
            keys = [(shell.keymap.shown(name, every=True).ljust(12), KEYS[name].help) for name in group]
            blocks += [marks.section(title) + [para(what, "", ((key, "run bold"),)) for key, what in keys]] * bool(keys)
        await shell.push_screen(Reading(Text("Help", lambda: blocks)))

    async def do_palette(self) -> None:
        shell = self._shell
        names = [name for name in self._usable() if name not in _NOT_BY_NAME]
        names.sort(key=lambda name: (hasattr(shell.focused, f"do_{name}"), not shell.offers(name)))

        def item(name: str) -> Item:
            text = ((KEYS[name].help, "" if shell.offers(name) else "dim"),)
            return Item(Para(text, tail=((shell.key(name), "run bold"),)), partial(shell.perform, name), name)

        await shell.push_screen(Picking("Commands", list(map(item, names))))

    async def do_theme(self) -> None:
        items = [Item(para(name), partial(self._shell.use_theme, name)) for name in THEMES]
        await self._shell.push_screen(Picking("Theme, for this session", items))
