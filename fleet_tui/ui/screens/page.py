"""The one base class of the screens: a header, a body, a banner, a line to type on, and the footer."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from textual import events, getters, on
from textual.app import ComposeResult
from textual.containers import Container, VerticalGroup
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.bindings import action_meant, why_key_is_off
from fleet_tui.ui.keys import bind, reason_against
from fleet_tui.ui.rows import Para, Row, para
from fleet_tui.ui.screens.painter import Painter
from fleet_tui.ui.screens.question_line import QuestionLine
from fleet_tui.ui.screens.status import Status
from fleet_tui.ui.widgets.bars import Banner, FittedFooter, Header
from fleet_tui.ui.widgets.panel import Canvas, Panel
from fleet_tui.ui.widgets.prompt import Prompt, Question
from fleet_tui.ui.widgets.suggestions import Suggestions

T = TypeVar("T")
WIDE = 110
TALL = 32
FRAME_ROWS = 3
"""The header, the banner and the footer take this many rows at least."""


class Body(Container):
    """A screen shares this room out as it is painted, so it is painted again when the banner takes or frees a row."""

    app = getters.app(BaseApp)

    def on_resize(self) -> None:
        self.app.wake()


class Page(Screen[T], inherit_bindings=False):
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
    """What the help says about this screen."""

    def __init__(self, status: Status | None = None, suggestions: Suggestions | None = None) -> None:
        # Textual would set these classes later, and style everything again.
        width_class = "-narrow" if self.app.size.width < WIDE else "-wide"
        height_class = "-low" if self.app.size.height < TALL else "-tall"
        super().__init__(classes=f"{width_class} {height_class}")
        self.status = status or Status()
        self.prompt = Prompt(id="prompt")
        self.questions = QuestionLine(self.app, self, self.prompt, suggestions)
        self.parts: Sequence[object] = ()
        """The objects that own the actions which are bound with `bind_to_part`."""
        self._painter = Painter(self.app, self)

    # What a screen fills in

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def foot(self) -> Iterable[Widget]:
        """Return the widgets between the banner and the footer."""
        return self.questions.widgets

    def start(self) -> None:
        """Set the first focus, once the widgets are there."""
        self.focus_next()

    def follow_state(self) -> None:
        """Show and hide what the state calls for. This is called before each painting."""

    def news(self) -> Sequence[Para]:
        """Return what the banner says while no message is flashed."""
        return self.status.waiting_news() or self.state_news()

    def state_news(self) -> Sequence[Para]:
        """Return what the banner says while no command is waited for either."""
        return self.status.run_news()

    def lasting_news(self) -> Sequence[Para]:
        """Return those lines of the banner that no flashed message may hide."""
        return ()

    def idle_keys(self) -> set[str]:
        """Return the ids of keys that work, but are not worth their room in the footer now."""
        return self.status.idle_keys()

    @property
    def typing(self) -> bool:
        return self.questions.is_open

    def unsent(self) -> list[str]:
        """Return the texts that the user has typed here and not sent."""
        return self.questions.unsent()

    def keep_drafts(self) -> None:
        """Keep what the user has typed, before another screen takes this one's place."""
        self.questions.put_aside()

    def leave(self) -> None:
        """Do what `esc` does when there is nothing on the screen to close."""
        self.questions.put_aside()
        self.dismiss()

    # Layout and painting

    def compose(self) -> ComposeResult:
        yield Header(self._header_row)
        self._body = Body(*self.body(), id="body")
        yield self._body
        yield VerticalGroup(Banner(self._banner), *self.foot(), FittedFooter(self.idle_keys), id="foot")

    def _header_row(self, width: int) -> Row:
        """Return the header of the lowest page, so that a dialog shows the same one."""
        pages = (screen for screen in self.app.screen_stack if isinstance(screen, Page))
        return next(pages, self).status.header(width)

    def _banner(self) -> Sequence[Para]:
        flash = self.app.flash
        if flash is None:
            return self.news()
        return [*(para(text, flash.tone) for text in flash.text.split("\n")), *self.lasting_news()]

    @property
    def room(self) -> Size:
        """The size of the body, which is estimated until it has been laid out."""
        width, height = self.app.size
        if self._body.size.width == width:
            return self._body.size
        return Size(width, height - FRAME_ROWS)

    def on_mount(self) -> None:
        self._painter.find_canvases()
        self.follow_state()
        self.start()
        self.app.wake()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # A change of theme restyles every screen at once.
        self.app.wake()

    @on(events.DescendantFocus)
    @on(events.Resize)
    def _paint_soon(self) -> None:
        self.app.wake()

    def paint(self) -> None:
        self.follow_state()
        self._painter.paint()
        if self.status.keys_may_have_changed():
            self.refresh_bindings()

    def show_if(self, widget: Widget, shown: object) -> None:
        """Show or hide a widget. If it is hidden while it has the focus, the first pane gets that."""
        hide = not shown
        if widget.has_class("-hidden") == hide:
            return
        widget.set_class(hide, "-hidden")
        if hide and self.focused and widget in self.focused.ancestors_with_self:
            self.minimize()
            self.focus_first_pane()

    def focus_first_pane(self) -> None:
        self.set_focus(next(iter(self.focus_chain), None))

    # Actions

    def _owner_of(self, action: str) -> object:
        """Return the screen if it has this action itself, and otherwise the first part that has it."""
        for owner in (self, *self.parts):
            if hasattr(owner, f"action_{action}"):
                return owner
        return self

    def action_in_part(self, action: str) -> None:
        getattr(self._owner_of(action), f"action_{action}")()

    def why_not(self, action: str) -> str | bool:
        return self.status.why_not(action) or reason_against(self._owner_of(action), action)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return not self.why_not(action_meant(action, parameters))

    def on_key(self, event: events.Key) -> None:
        if reason := why_key_is_off(self, event.key):
            self.app.say(reason, "refused")  # The reason may soon be out of date, so it leaves soon.
        if isinstance(self.focused, Canvas):
            self.focused.invalidate()

    def on_text_selected(self) -> None:
        if text := self.get_selected_text():
            self.app.copy(text, "the selection")
            self.clear_selection()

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
        if self.questions.close_suggestions():
            return
        self.status.stop_waiting()
        if self.questions.is_open:
            self.questions.put_aside()
        elif self.maximized:
            self.minimize()
        else:
            self.leave()

    # Messages for the line to type on

    def on_question(self, question: Question) -> None:
        self.questions.ask(question)

    @on(Prompt.Changed, "#prompt")
    def _preview_answer(self) -> None:
        self.questions.preview()

    @on(Prompt.Submitted, "#prompt")
    def _submit_answer(self) -> None:
        self.questions.submit()
