"""The app of one fleet. It has the actions that open screens, and calls the user when they are needed."""

from functools import partial
from typing import Any, Literal

from textual import on

from fleet_tui.core import commands
from fleet_tui.core.absence import what_happened
from fleet_tui.core.asking import before_leaving
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.session.listing import Listings
from fleet_tui.session.notifier import Attention
from fleet_tui.session.session import Session
from fleet_tui.session.source import Leaving
from fleet_tui.ui import common_dialogs
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.fleet_view import SLOW, FleetView
from fleet_tui.ui.follower import RunFollower
from fleet_tui.ui.keys import needs_live_session
from fleet_tui.ui.look import Look
from fleet_tui.ui.navigator import MAIN_SCREEN, Navigator
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.dashboard import Dashboard
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.sender import Sender
from fleet_tui.ui.screens.talk import Talk
from fleet_tui.ui.views.header import window_title
from fleet_tui.ui.views.marks import glyph
from fleet_tui.ui.widgets.inspector import WorkerTypes
from fleet_tui.ui.widgets.problems import Problems
from fleet_tui.ui.widgets.todos import Todos

ALL_THE_WAY_BACK = -(10**9)


class FleetApp(BaseApp):
    def __init__(
        self, session: Session, look: Look, goal: str = "", *, send: bool = False, listings: Listings | None = None
    ) -> None:
        """With `send` the goal is sent at once. Otherwise it stands in the prompt."""
        super().__init__(look)
        self.session = session
        self.fleet = FleetView(session)
        self.left_unsent: list[str] = []
        """What the user had typed and not sent when the app ended."""
        self._goal = goal
        self._send_goal = send
        self._listings = listings
        self._navigator = Navigator(self, self.fleet)
        self._follower = RunFollower(self, self.fleet, self._navigator)
        self._attention = Attention()
        self._notices_seen = 0
        self._has_told_of_the_absence = False

    @property
    def state(self) -> Run:
        return self.session.run

    async def on_mount(self) -> None:
        talk = Talk(self.fleet, "" if self._send_goal else self._goal)
        await self.push_screen(Dashboard(self.fleet) if self.session.traits.read_only else talk)
        self.session.listen(self.wake)
        if self.state.tasks:
            self._navigator.open_review()
        self.call_after_refresh(self.first_paint.set)
        if self._send_goal and self._goal:
            talk.send_text(self._goal)

    # Following the run

    def tick(self) -> None:
        run = self.state
        if not self.away and len(self.screen_stack) > MAIN_SCREEN:
            self._follower.follow()
            self._announce()
        super().tick()
        if any(self.session.outbox):
            self.wake(SLOW)
        elif facts(run).running and not run.moment and not run.approval:
            until_next_second = 1 - self.fleet.now() % 1
            self.wake(until_next_second)  # The clocks on the screen move then.

    def _announce(self) -> None:
        run = self.state
        self.set_window_title(window_title(run))
        for alert in self._attention.news(run):
            self.call_user(alert.message)
            if alert.event == "needs_you":
                self.flash = None  # It would hide the banner that says why.
        if len(run.notices) > self._notices_seen:
            self._notices_seen = len(run.notices)
            if not run.fault:
                self.say(run.notices[-1], "warn")
        if run.unseen_since and run.alive and not (self._has_told_of_the_absence or self.session.traits.read_only):
            self._tell_of_the_absence()

    def _tell_of_the_absence(self) -> None:
        self._has_told_of_the_absence = True
        if lines := what_happened(self.state, self.fleet.now()):
            self.say("\n".join(lines), "news")
        self.session.send(commands.NotePresence(is_away=False))

    # Opening screens

    def why_not(self, action: str) -> str | bool:
        if needs_live_session(action) and self.session.traits.read_only:
            return self.session.traits.read_only
        return super().why_not(action)

    @on(Todos.Opened)
    @on(Todos.Inspected)
    def _inspect_todo(self) -> None:
        self._navigator.open_inspector()

    def on_problems_dismissed(self, event: Problems.Dismissed) -> None:
        Sender(self, self.session).send(commands.Dismiss(event.problem.kind, event.problem.message))

    def on_problems_opened(self, event: Problems.Opened) -> None:
        self._navigator.go_to_problem(event.problem)

    def on_problems_changes_wanted(self, event: Problems.ChangesWanted) -> None:
        problem = event.problem
        if problem and problem.todo:
            self.fleet.selection.select_todo(problem.todo)
        self._navigator.open_changes(problem.path if problem else "")

    def action_help(self) -> None:
        common_dialogs.open_help(self)

    def action_theme(self) -> None:
        common_dialogs.open_themes(self)

    def action_palette(self) -> None:
        states = facts(self.state).states
        links = []
        for todo in self.state.plan.todos.values():
            row = (glyph(states[todo.id]), (one_line(todo.id), "bold"), (f"  {one_line(todo.title)}", "dim"))
            links.append(common_dialogs.TodoLink(todo.id, row, partial(self._navigator.go_to_todo, todo.id)))
        common_dialogs.open_palette(self, links)

    def action_inbox(self) -> None:
        self._navigator.open_inbox()

    def action_problems(self) -> None:
        self._navigator.open_pane(Problems(self.fleet))

    def cannot_plan(self) -> str:
        if self.state.plan_text or self.state.reviewable or self.state.plan.todos:
            return ""
        return "There is no plan."

    def action_plan(self) -> None:
        self._navigator.open_review()

    def action_account(self) -> None:
        self._navigator.open_summary()

    def action_run_diff(self) -> None:
        self._navigator.open_changes()

    def cannot_workers(self) -> str:
        if self.session.traits.read_only:
            return self.keymap.fill_in("The conversation is in the parent's pane: {parent_pane}.")
        return ""

    def action_workers(self) -> None:
        self._navigator.switch_main_screen()

    def action_worker_types(self) -> None:
        self._navigator.open_pane(WorkerTypes(self.fleet))

    def action_model(self) -> None:
        self._navigator.open_models()

    def cannot_worktree(self) -> bool:
        return not self.fleet.may_choose_a_worktree

    def action_worktree(self) -> None:
        place: commands.Place = "checkout" if self.state.wants_worktree else "worktree"
        self.when_done(self.session.send(commands.ChoosePlace(place)))

    def cannot_overview(self) -> str:
        can_be_left = self.session.traits.in_background or self.session.traits.read_only
        if can_be_left and self._listings:
            return ""
        return "This fleet cannot be left running, so there is no overview here."

    def action_overview(self) -> None:
        from fleet_tui.ui.screens.overview import overview  # The first screen does not need it.

        def chosen(session_id: str | None) -> None:
            if session_id and session_id != self.state.id:
                self._leave("detach", session_id)

        if self._listings:
            self._navigator.go_home()
            self.push_screen(overview(self, "All fleets", self._listings, self.state.id), chosen)

    # Moving through a finished session

    def _cannot_seek(self) -> str:
        if not self.session.traits.read_only:
            return "Only a watched session can be scrubbed through: `fleet-tui watch`."
        if self.state.alive and not self.state.moment:
            return "A session can be scrubbed through once it has ended."
        return ""

    cannot_earlier = _cannot_seek
    cannot_later = _cannot_seek
    cannot_beginning = _cannot_seek
    cannot_next_problem = _cannot_seek

    def _seek(self, target: int | Literal["problem"]) -> None:
        self.when_done(self.session.send(commands.Seek(target)))

    def action_earlier(self) -> None:
        self._seek(-1)

    def action_later(self) -> None:
        self._seek(1)

    def action_beginning(self) -> None:
        self._seek(ALL_THE_WAY_BACK)

    def action_next_problem(self) -> None:
        self._seek("problem")

    # Leaving

    def _unsent(self) -> list[str]:
        texts: list[str] = []
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                texts += screen.unsent()
        texts += self.drafts.values()
        texts += [comment.text for comment in self.fleet.comments.values()]
        for (_todo, path, number, _code), comment in self.fleet.line_comments.items():
            texts.append(f"{path}:{number}: {comment}")
        return [text for text in texts if text.strip() and text != self._goal]

    def _what_quitting_stops(self) -> str:
        sentence = "This stops the workers" if self.state.carrying_out else "This stops the planning"
        if self.session.traits.address:
            sentence += ", unless another client stays"
        if self.session.traits.lasting:
            sentence += "; the session can be resumed"
        return f"{sentence}."

    async def action_quit(self) -> None:
        running = facts(self.state).running and not self.session.traits.read_only
        effects = []
        if running:
            effects.append(self._what_quitting_stops())
        if self._unsent():
            effects.append("What you have not sent is printed as you leave.")
        if not effects:
            self._leave("quit")
            return

        def answered(key: str | None) -> None:
            if key == "d":
                self._leave("detach")
            elif key == "y":
                self._leave("stop" if running else "quit")

        answers = {"y": "quit"}
        if running and self.session.traits.in_background:
            answers = {"d": "leave it running", "y": "stop it and quit"}
            effects.append(f"You can also leave it running. {before_leaving(self.state, self.session.traits.allowed)}")
        self.push_screen(Confirm(f"Quit? {' '.join(effects)}", also_yes="ctrl+c", **answers), answered)

    def _leave(self, how: Leaving, next_session: str | None = None) -> None:
        self.session.source.leaving = how
        self.exit(next_session)

    def exit(self, *args: Any, **kwargs: Any) -> None:
        if not self.left_unsent:
            self.left_unsent = self._unsent()
        super().exit(*args, **kwargs)
