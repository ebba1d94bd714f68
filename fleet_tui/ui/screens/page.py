"""The frame of every screen: a header, a body, a banner, a line to type on, and the footer."""

import time
from collections.abc import Iterable, Sequence
from typing import TypeVar

from textual import events, getters, on
from textual.app import ComposeResult
from textual.containers import Container, VerticalGroup
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.bindings import bindings_of
from fleet_tui.ui.keys import Explaining, bind
from fleet_tui.ui.rows import Para, Row, para
from fleet_tui.ui.widgets.bars import Banner, FittedFooter, Header
from fleet_tui.ui.widgets.panel import Canvas, Panel
from fleet_tui.ui.widgets.prompt import Field, Prompt, Question

T = TypeVar("T")
WIDE, TALL = 110, 32
TYPING_SECONDS, PANES_WHILE_TYPING = 1, 3


class Page(Explaining, Screen[T], inherit_bindings=False):
    app = getters.app(BaseApp)
    AUTO_FOCUS = ""
    ALLOW_IN_MAXIMIZED_VIEW = "#header, #foot"
    BINDINGS = [
        *bind("back", show=True),
        *bind("next_pane previous_pane zoom"),
        *bind("help quit", "app.", show=True),
        *bind("palette theme", "app."),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-low"), (TALL, "-tall")]
    ABOUT = ""

    def __init__(self) -> None:
        width, height = self.app.size  # Textual would set these classes later, and style everything again
        super().__init__(classes=f"{'-narrow' if width < WIDE else '-wide'} {'-low' if height < TALL else '-tall'}")
        self.prompt = Prompt(id="prompt")
        self.question: Question | None = None
        self.asked_from: Widget | None = None
        self._canvases: list[Canvas] = []
        self._turn = 0

    @property
    def room(self) -> Size:
        """The body's, which is not known before the first layout."""
        width, height = self.app.size
        return self._body.size if self._body.size.width == width else Size(width, height - 3)

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def foot(self) -> Iterable[Widget]:
        yield self.prompt

    def header(self, width: int) -> Row:
        below = next(page for page in self.app.screen_stack if isinstance(page, Page))
        return ((" fleet-tui", "bold"),) if below is self else below.header(width)

    def news(self) -> Sequence[Para]:
        """For the banner, while nothing more pressing is there."""
        return ()

    def idle_keys(self) -> set[str]:
        """The ids of keys that work, but are not worth their room in the footer now."""
        return set()

    def start(self) -> None:
        self.focus_next()

    def follow_state(self) -> None:
        """Show and hide what the state calls for. Called before each painting."""

    def compose(self) -> ComposeResult:
        yield Header(self.header)
        self._body = Container(*self.body(), id="body")
        yield self._body
        yield VerticalGroup(Banner(self._banner), *self.foot(), FittedFooter(self.idle_keys), id="foot")

    def on_mount(self) -> None:
        self._canvases = list(self.query(Canvas))
        self.follow_state()
        self.start()
        self.app.wake()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # a change of theme restyles every screen at once
        self.app.wake()

    @on(events.DescendantFocus)
    @on(events.Resize)
    def _paint_soon(self) -> None:
        self.app.wake()

    def paint(self) -> None:
        self.follow_state()
        typing = isinstance(self.focused, Field) and time.monotonic() - self.app.keyboard.last_used < TYPING_SECONDS
        panes = [canvas for canvas in self._canvases if typing and isinstance(canvas, Panel)]
        for canvas in self._canvases:
            if canvas not in panes:
                canvas.paint()
        # The next letter would wait for the whole painting, so the panes take turns.
        painted, self._turn = 0, self._turn % max(1, len(panes))
        for pane in panes[self._turn :] + panes[: self._turn]:
            if painted == PANES_WHILE_TYPING:
                self.app.wake()
                break
            rows, self._turn = pane.rows, self._turn + 1
            pane.paint()
            painted += pane.rows != rows

    def _banner(self) -> Sequence[Para]:
        flash = self.app.flash
        return [para(text, flash.tone) for text in flash.text.split("\n")] if flash else self.news()

    def show_if(self, widget: Widget, shown: object) -> None:
        if widget.has_class("-hidden") == bool(shown):
            widget.set_class(not shown, "-hidden")
            if not shown and self.focused and widget in self.focused.ancestors_with_self:
                self.minimize()
                self.set_focus(next(iter(self.focus_chain), None))

    def on_key(self, event: events.Key) -> None:
        """If the key's action is off now, say why."""
        reasons = [bound.why_not for bound in bindings_of(self) if bound.binding.key == event.key]
        if all(reasons) and (reason := next((one for one in reasons if isinstance(one, str)), "")):
            self.app.say(reason, "bad")
        if isinstance(self.focused, Canvas):
            self.focused.invalidate()

    def on_text_selected(self) -> None:
        if text := self.get_selected_text():
            self.app.copy(text, "the selection")
            self.clear_selection()

    # Panes

    def action_next_pane(self) -> None:
        self.minimize()
        self.focus_next()

    def action_previous_pane(self) -> None:
        self.minimize()
        self.focus_previous()

    def cannot_zoom(self) -> bool:
        return not isinstance(self.focused, Panel)

    def action_zoom(self) -> None:
        self.maximized = None if self.maximized else self.focused

    def action_back(self) -> None:
        if self.question:
            self.put_aside()
        elif self.maximized:
            self.minimize()
        else:
            self.leave()

    def leave(self) -> None:
        self.put_aside()
        self.dismiss()

    # The line to type on

    @property
    def typing(self) -> bool:
        return self.question is not None

    @on(Question)
    def ask(self, question: Question) -> None:
        self.put_aside()
        self.question, self.asked_from = question, self.focused
        self.prompt.relabel(question.label)
        self.prompt.put(self.app.drafts.pop(question.draft, question.text))
        self.add_class("-asking")
        self.set_focus(self.prompt)

    def put_aside(self) -> None:
        question, self.question = self.question, None
        if question:
            if question.draft and self.prompt.text.strip():
                self.app.drafts[question.draft] = self.prompt.text
            self.set_focus(self.asked_from)
            self.remove_class("-asking")
            question.preview(question.text)

    @on(Prompt.Changed, "#prompt")
    def _preview(self) -> None:
        if self.question:
            self.question.preview(self.prompt.text)

    @on(Prompt.Submitted, "#prompt")
    def _answered(self) -> None:
        question = self.question
        if question and (self.prompt.text.strip() or question.empty):
            text = self.prompt.take()
            self.put_aside()
            question.then(text)

    def keep_drafts(self) -> None:
        """Before another screen takes this one's place."""
        self.put_aside()

    def unsent(self) -> list[str]:
        return [self.prompt.text] if self.question and self.question.draft else []
