"""The frame of every screen: a header, a body, a banner, a line to type on, and the footer."""

from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, cast

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget

from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.rows import Para, Row, para
from fleet_tui.ui.shell import Action, Shell
from fleet_tui.ui.widgets.bars import Banner, Bar, Footer, rule
from fleet_tui.ui.widgets.panel import Canvas, Panel
from fleet_tui.ui.widgets.prompt import Prompt


class Question(NamedTuple):
    label: str
    then: Callable[[str], Awaitable[object] | object]
    draft: Hashable
    empty: bool
    """An empty answer means something."""
    came_from: Widget | None
    verb: str


class Choice(NamedTuple):
    question: str
    answers: dict[str, tuple[str, Action]]
    """By key: a label, and what to do."""


class Page(Screen[Any], inherit_bindings=False):
    AUTO_FOCUS = ""
    HINTS: tuple[str, ...] = ("back",)
    LABELS: dict[str, str] = {}
    """Where a key's usual label would be vague here."""
    ABOUT = ""
    WIDE = 110

    def __init__(self) -> None:
        super().__init__()
        self.prompt = Prompt(id="prompt")
        self.question: Question | None = None
        self.choice: Choice | None = None
        self.zoomed: Widget | None = None
        self._canvases: list[Canvas] = []

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def header(self, width: int) -> Row:
        return ((" fleet-tui", "bold"),)

    def news(self) -> Sequence[Para]:
        """For the banner, while nothing more pressing is there."""
        return ()

    def arrange_panes(self) -> None:
        """Bring the layout in line with the state. Called before each painting."""

    def start(self) -> None:
        self.set_focus(next(iter(self.stops()), None))

    def compose(self) -> ComposeResult:
        yield Bar(self.header, id="header")
        yield Container(*self.body(), id="body")
        yield Banner(self._banner)
        yield Container(Bar(self._label, id="label"), self.prompt, id="question")
        yield Footer()

    def on_mount(self) -> None:
        self._canvases = list(self.query(Canvas))
        self._fit()
        self.start()
        self.shell.wake()

    def on_screen_resume(self) -> None:
        self.shell.wake()

    def on_resize(self) -> None:
        self.shell.paint()

    def on_descendant_focus(self) -> None:
        self.shell.wake()

    def _fit(self) -> None:
        self.set_class(self.app.size.width < self.WIDE, "-narrow")
        self.arrange_panes()

    def paint(self) -> None:
        self._fit()
        for canvas in self._canvases:
            canvas.paint()

    def _banner(self) -> Sequence[Para]:
        if self.choice:
            return [para(self.choice.question, "warn bold")]
        flash = self.shell.flash
        return [para(text, flash.tone) for text in flash.text.split("\n")] if flash else self.news()

    def hints(self) -> list[tuple[str, str, str]]:
        """For the footer: an id, a key and a label each."""
        shell = self.shell
        if self.choice:
            return [*((key, key, label) for key, (label, _) in self.choice.answers.items()), ("", "esc", "cancel")]
        typing = isinstance(self.focused, Prompt)
        names = [*getattr(self.focused, "HINTS", ()), *self.HINTS, "help", "quit"]
        labels = {**self.LABELS, **getattr(self.focused, "LABELS", {})}
        if self.focused is self.prompt:
            labels = {"submit": self.question.verb} if self.question else {}
        found = []
        for name in dict.fromkeys(names):
            if name == "move":
                found.append((name, "↑↓←→" if shell.offers("left") else "↑↓", "move"))
            elif shell.offers(name) and not (typing and (name == "choose" or len(shell.key(name)) == 1)):
                found.append((name, shell.key(name), labels.get(name, KEYS[name].label)))
        return found

    # Keys

    async def press(self, event: events.Key) -> None:
        shell, focused = self.shell, self.focused
        key = event.character if event.is_printable and event.character and event.key != "space" else event.key
        names = shell.keymap.names(key)
        if self.choice:
            await self.answer("y" if "quit" in names and key == "ctrl+c" and "Quit" in self.choice.question else key)
        elif isinstance(focused, Prompt) and event.is_printable and event.character:
            focused.type(event.character)
        else:
            shell.number = shell.keymap.keys[names[0]].index(key) if names else 0
            if isinstance(focused, Canvas):
                focused.invalidate()
            if not await shell.perform(*names) and (bound := self.active_bindings.get(event.key)):
                await shell.run_action(bound.binding.action, bound.node)

    def paste(self, text: str) -> None:
        if isinstance(self.focused, Prompt) and not self.choice:
            self.focused.type(text)

    def stops(self) -> list[Widget]:
        """What tab goes through."""
        return [*(panel for panel in self.query(Panel) if panel.can_focus and _displayed(panel))]

    def _cycle(self, step: int) -> None:
        self.unzoom()
        stops = self.stops() + [self.prompt] * bool(self.question)
        self.set_focus(stops[(stops.index(self.focused) + step) % len(stops) if self.focused in stops else 0])

    def can_next_pane(self) -> bool:
        return len(self.stops()) > 1 or self.question is not None

    def do_next_pane(self) -> None:
        self._cycle(1)

    def do_previous_pane(self) -> None:
        self._cycle(-1)

    def can_zoom(self) -> bool:
        return isinstance(self.focused, Panel) and (self.zoomed is not None or len(self.stops()) > 1)

    def do_zoom(self) -> None:
        if not self.unzoom() and isinstance(self.focused, Panel):
            self.zoomed = self.focused
            self._hide_others(self.zoomed, True)

    def unzoom(self) -> bool:
        zoomed, self.zoomed = self.zoomed, None
        if zoomed:
            self._hide_others(zoomed, False)
        return zoomed is not None

    def _hide_others(self, kept: Widget, hide: bool) -> None:
        while kept.id != "body" and isinstance(kept.parent, Widget):
            kept.set_class(hide, "-zoomed")
            kept.parent.set_class(hide, "-holds-zoomed")
            for sibling in kept.siblings:
                sibling.set_class(hide, "-eclipsed")
            kept = kept.parent

    async def do_back(self) -> None:
        if self.question:
            self.put_aside()
        elif not self.unzoom():
            await self.leave()

    async def leave(self) -> None:
        await self.app.pop_screen()

    # Asking

    def choose(self, question: str, **answers: tuple[str, Action]) -> None:
        self.choice = Choice(question, answers)

    async def answer(self, key: str) -> None:
        """Any key but one of the answers cancels."""
        choice, self.choice = self.choice, None
        if choice and key in choice.answers:
            await self.shell.attempt(choice.answers[key][1])

    def ask(
        self,
        label: str,
        then: Callable[[str], Awaitable[object] | object],
        *,
        draft: Hashable = None,
        text: str = "",
        empty: bool = False,
        verb: str = "send",
    ) -> None:
        """Open the line. What is typed and not sent comes back when the same `draft` is asked for again."""
        self.put_aside()
        self.question = Question(label, then, draft or label, empty, self.focused, verb)
        self.prompt.put(self.shell.drafts.pop(self.question.draft, text))
        self.add_class("-asking")
        self.set_focus(self.prompt)

    def _label(self, width: int) -> Row:
        return rule(self.label(), self.focused is self.prompt, width)

    def label(self) -> str:
        return self.question.label if self.question else ""

    @property
    def typing(self) -> bool:
        return self.question is not None

    def put_aside(self) -> None:
        question, self.question = self.question, None
        if question:
            if self.prompt.text.strip():
                self.shell.drafts[question.draft] = self.prompt.text
            self.set_focus(question.came_from)
            self.remove_class("-asking")

    def can_submit(self) -> bool:
        return self.focused is self.prompt

    async def do_submit(self) -> None:
        question, text = self.question, self.prompt.text.strip()
        if question and self.can_submit() and (text or question.empty):
            self.prompt.put("")
            self.put_aside()
            self.hand_over(text, question.draft, lambda: question.then(text))

    def hand_over(self, text: str, draft: Hashable, action: Action) -> None:
        """Send what was typed. If that fails, it is a draft again."""
        shell = self.shell
        shell.history += [text] * bool(text)

        async def sent(result: Awaitable[object]) -> None:
            try:
                await result
            except Exception:
                self.give_back(draft, text)
                raise

        if isinstance(result := action(), Awaitable):
            shell.later(lambda: sent(result))

    def give_back(self, draft: Hashable, text: str) -> None:
        self.shell.drafts[draft] = text


def _displayed(widget: Widget) -> bool:
    return all(node.display for node in widget.ancestors_with_self if isinstance(node, Widget))
