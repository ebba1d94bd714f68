"""The app of one fleet: it opens the screens, keeps the right one up, and calls the user when they are needed."""

import time
from collections.abc import AsyncIterator, Callable, Hashable
from functools import partial
from typing import Any, Literal

from textual import on
from textual.widget import Widget

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.session.listing import Listings
from fleet_tui.session.notifier import Attention
from fleet_tui.session.session import Session
from fleet_tui.session.source import Leaving
from fleet_tui.ui.fleet_view import SLOW, FleetView
from fleet_tui.ui.guided import GuidedApp
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.look import Look
from fleet_tui.ui.rows import Row
from fleet_tui.ui.screens.choice import Choice, Entry
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.dashboard import Dashboard
from fleet_tui.ui.screens.ending import Ending
from fleet_tui.ui.screens.inbox import Inbox
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.review import FEEDBACK, Decision, Review
from fleet_tui.ui.screens.steering import Viewer
from fleet_tui.ui.screens.talk import Talk
from fleet_tui.ui.views.header import window_title
from fleet_tui.ui.views.marks import glyph
from fleet_tui.ui.views.models import model_row
from fleet_tui.ui.widgets.inspector import Inspector, RunDiff, WorkerTypes
from fleet_tui.ui.widgets.problems import Problems
from fleet_tui.ui.widgets.prompt import Field
from fleet_tui.ui.widgets.todos import Todos

PAUSE = 0.25
"""A dialog opens only this long after the last key, so that no key on its way lands in it."""
LONG_PAUSE = 3
"""The same, once it has waited for a message: an emptied prompt may be about to be typed in again."""


class FleetApp(GuidedApp):
    def __init__(
        self, session: Session, look: Look, goal: str = "", *, send: bool = False, listings: Listings | None = None
    ) -> None:
        super().__init__(look)
        self.session, self.fleet = session, FleetView(session)
        self.left_unsent: list[str] = []
        self._goal, self._send = goal, send
        self._dashboard_due = bool(session.traits.read_only)
        self._offered: Hashable = None
        self._attention, self._listings = Attention(), listings
        self._notices = 0
        self._summary_due = self._was_at_work = False
        self._pause: float = PAUSE

    @property
    def state(self) -> Run:
        return self.session.run

    async def on_mount(self) -> None:
        talk = Talk(self.fleet, "" if self._send else self._goal)
        await self.push_screen(Dashboard(self.fleet) if self.session.traits.read_only else talk)
        self.session.listen(self.wake)
        if self.state.tasks:
            self.action_plan()
        self.call_after_refresh(self.first_paint.set)
        if self._send and self._goal:
            talk.say(self._goal)

    # Following the run

    def tick(self) -> None:
        run = self.state
        if not self.away and len(self.screen_stack) > 1:
            self._follow()
            self._follow_the_end()
            self._announce()
        super().tick()
        if any(self.session.outbox):
            self.wake(SLOW)
        elif facts(run).running and not run.moment and not run.approval:
            self.wake(1 - self.fleet.now() % 1)  # for the clocks

    def _follow(self) -> None:
        run, page = self.state, self.screen
        if not self.keyboard.busy and (  # a key on its way would land on the screen below
            (isinstance(page, Review) and (page.decided_elsewhere or (run.untrusted and self._offered is True)))
            or (isinstance(page, Inbox) and page.emptied)
        ):
            page.leave()
            self.wake()
        if not isinstance(page, Talk | Dashboard) or not page.is_mounted or self.session.traits.read_only:
            return
        asking: Hashable = tuple(run.untrusted or ()) or run.approval or (run.tasks is not None and run.reviewable)
        asking = None if asking == self._offered else asking
        self._pause = PAUSE if not asking else LONG_PAUSE if page.typing else self._pause
        due = run.stage.startswith("autopilot")
        if page.typing or not (asking or due != self._dashboard_due):
            return
        if (wait := self.keyboard.last_used + self._pause * bool(asking) - time.monotonic()) > 0 or self.keyboard.busy:
            self.wake(wait)
        elif asking:
            self._offered = asking
            self._ask_for_trust() if run.untrusted else self.action_plan()
        else:
            self._dashboard_due = due
            self._use_dashboard(due)

    def _follow_the_end(self) -> None:
        """The summary opens when the work ends, unless the user is typing or reading, and closes when it resumes."""
        run, known, page = self.state, facts(self.state), self.screen
        at_work = known.running and not run.moment and not run.progress
        if at_work and not self._was_at_work and isinstance(page, Ending) and not page.typing:
            if self.keyboard.busy:
                return
            page.leave()
        self._summary_due = known.ended and not run.fault and (self._summary_due or self._was_at_work)
        self._was_at_work = at_work
        if isinstance(page, Ending) or run.moment or run.stage == "interactive":  # there, the prompt keeps the keys
            self._summary_due = False
        elif self._summary_due and isinstance(page, Talk | Dashboard) and page.is_mounted:
            if (wait := self.keyboard.last_used + PAUSE - time.monotonic()) > 0 or self.keyboard.busy:
                self.wake(wait)
            elif not (page.typing or page.maximized or isinstance(page.focused, Field)):
                self._summary_due = False
                self.action_account()
                if self.session.traits.ends_in_review and run.history.scope == "all":
                    self.action_run_diff()

    def _announce(self) -> None:
        run = self.state
        self.set_window_title(window_title(run))
        for event, why in self._attention.news(run):
            self.call_user(why)
            if event == "needs_you":
                self.flash = None  # it would hide the banner that says why
        if len(run.notices) > self._notices and not run.fault:
            self.say(run.notices[-1], "warn")
        self._notices = max(self._notices, len(run.notices))

    def _ask_for_trust(self) -> None:
        from fleet_tui.ui.screens.trust import TrustDialog

        def decided(answer: commands.Trust | None) -> None:
            self.when_done(self.session.send(commands.DecideTrust(answer or "no")))

        self.push_screen(TrustDialog(self.fleet), decided)

    # Opening screens

    def _home(self) -> None:
        """Close whatever is open over the main screen, so that one `esc` always leads back."""
        while len(self.screen_stack) > 2 and isinstance(self.screen, Page):
            self.screen.leave()

    def _use_dashboard(self, wanted: bool, *, by_key: bool = False) -> None:
        self._home()
        if isinstance(self.screen, Talk | Dashboard) and wanted != isinstance(self.screen, Dashboard):
            self.screen.keep_drafts()
            self.switch_screen(Dashboard(self.fleet) if wanted else Talk(self.fleet, to_read=by_key))

    def _view(self, pane: Widget) -> None:
        self._home()
        self.push_screen(Viewer(self.fleet, pane))

    @on(Todos.Opened)
    @on(Todos.Inspected)
    def _inspect(self) -> None:
        self.fleet.selection.select_todo(self.fleet.selection.todo_in(self.state) or "")
        self.push_screen(Viewer(self.fleet, Inspector(self.fleet)))

    def on_problems_opened(self, event: Problems.Opened) -> None:
        problem = event.problem
        self._use_dashboard(True)
        if problem.todo:
            self.fleet.selection.select_todo(problem.todo)
        if isinstance(dashboard := self.screen, Dashboard):
            in_a_log = problem.worker is not None or problem.place is not None
            show = partial(dashboard.show, self.state.agent(problem.worker or ""), problem.place)
            dashboard.call_later(show if in_a_log else dashboard.leave)

    def destinations(self) -> list[tuple[Row, str, Callable[[], None]]]:
        def go_to(todo: str) -> None:
            if not isinstance(self.screen, Review):
                self._home()
            self.fleet.selection.select_todo(todo)
            if isinstance(page := self.screen, Talk | Dashboard | Review):
                page.put_aside()
                page.minimize()
                page.todos.filter = ""
                page.set_focus(page.todos)

        states, todos = facts(self.state).states, self.state.plan.todos.values()
        rows = (
            (t.id, (glyph(states[t.id]), (one_line(t.id), "bold"), (f"  {one_line(t.title)}", "dim"))) for t in todos
        )
        return [(row, todo, partial(go_to, todo)) for todo, row in rows]

    def why_not(self, action: str) -> str | bool:
        return (action in KEYS and KEYS[action].live and self.session.traits.read_only) or super().why_not(action)

    def action_inbox(self) -> None:
        self._home()
        self.push_screen(Inbox(self.fleet))

    def action_problems(self) -> None:
        self._view(Problems(self.fleet))

    def cannot_plan(self) -> str:
        return "" if self.state.plan_text or self.state.reviewable or self.state.plan.todos else "There is no plan."

    def action_plan(self) -> None:
        def taken(_: None) -> None:
            self.fleet.comments.clear()
            self.drafts.pop(FEEDBACK, None)

        def decided(decision: Decision | None) -> None:
            if decision:
                self.fleet.selection.follow_again(self.state)
                self.when_done(self.session.send(decision), taken)

        self._home()
        self._offered = self.state.approval or self.state.tasks is not None or self._offered
        if isinstance(self.screen, Talk):
            self.screen.let_go_of_keys()
        self.push_screen(Review(self.fleet), decided)

    def action_account(self) -> None:
        self._home()
        self.push_screen(Ending(self.fleet))

    def action_run_diff(self) -> None:
        from fleet_tui.ui.screens.changes import Changes  # not needed for the first screen

        history = self.state.history
        if history.scope == "all" or (history.totals and self.session.traits.read_only):
            if not isinstance(self.screen, Ending):
                self._home()
            self.push_screen(Changes(self.fleet))
        else:
            self._view(RunDiff(self.fleet))

    def cannot_workers(self) -> str:
        watching = self.session.traits.read_only
        return watching and self.keymap.fill_in("The conversation is in the parent's pane: {parent_pane}.")

    def action_workers(self) -> None:
        self._use_dashboard(not isinstance(self.screen_stack[1], Dashboard), by_key=True)

    def cannot_overview(self) -> str:
        own = self.session.traits.in_background or self.session.traits.read_only
        return "" if own and self._listings else "This fleet cannot be left running, so there is no overview here."

    def action_overview(self) -> None:
        from fleet_tui.ui.screens.overview import Overview

        def chosen(name: str | None) -> None:
            if name and name != self.state.id:
                self._leave("detach", name)

        if self._listings:
            self._home()
            self.push_screen(Overview("All fleets", self._listings, self.state.id), chosen)

    def action_worker_types(self) -> None:
        self._view(WorkerTypes(self.fleet))

    def action_model(self) -> None:
        async def models() -> AsyncIterator[Entry]:
            offers = await self.session.ask(commands.ListModels())
            for offer in offers:
                yield Entry(offer.id, model_row(self.state, offer, offers))

        def use(model: str | None) -> None:
            if model:
                sent = self.session.send(commands.UseModel(model))
                later = f"The switch to {model} waits until the run is idle; until then, all keep their model."
                self.when_done(
                    sent, lambda _: self.say(later if facts(self.state).running else f"The model is now {model}.")
                )

        self.push_screen(Choice("Model", models, "Waiting for the runtime's models…", "There are no models."), use)

    # Moving through a finished session

    def cannot_earlier(self) -> str:
        if not self.session.traits.read_only:
            return "Only a watched session can be scrubbed through: `fleet-tui watch`."
        return "A session can be scrubbed through once it has ended." * (self.state.alive and not self.state.moment)

    cannot_later = cannot_beginning = cannot_next_problem = cannot_earlier

    def _seek(self, target: int | Literal["problem"]) -> None:
        self.when_done(self.session.send(commands.Seek(target)))

    def action_earlier(self) -> None:
        self._seek(-1)

    def action_later(self) -> None:
        self._seek(1)

    def action_beginning(self) -> None:
        self._seek(-(10**9))

    def action_next_problem(self) -> None:
        self._seek("problem")

    # Leaving

    def _unsent(self) -> list[str]:
        typed = [text for screen in self.screen_stack if isinstance(screen, Page) for text in screen.unsent()]
        comments = [comment.text for comment in self.fleet.comments.values()]
        comments += [f"{path}:{line}: {text}" for (_, path, line, _), text in self.fleet.line_comments.items()]
        return [text for text in [*typed, *self.drafts.values(), *comments] if text.strip() and text != self._goal]

    async def action_quit(self) -> None:
        run, traits = self.state, self.session.traits
        effects = ["What you have not sent is printed as you leave."] * bool(self._unsent())
        running, answers = facts(run).running and not traits.read_only, {"y": "quit"}
        if running:
            stops = "This stops the workers" if run.carrying_out else "This stops the planning"
            stops += ", unless another client stays" * bool(traits.address)
            effects.insert(0, f"{stops}{'; the session can be resumed' * traits.lasting}.")
            answers = {"d": "leave it running", "y": "stop it and quit"} if traits.in_background else answers

        def answered(key: str | None) -> None:
            if key:
                self._leave("detach" if key == "d" else "stop" if running else "quit")

        if effects:
            self.push_screen(Confirm(f"Quit? {' '.join(effects)}", also_yes="ctrl+c", **answers), answered)
        else:
            self._leave("quit")

    def _leave(self, how: Leaving, following: str | None = None) -> None:
        self.session.source.leaving = how
        self.exit(following)

    def exit(self, *args: Any, **kwargs: Any) -> None:
        self.left_unsent = self.left_unsent or self._unsent()
        super().exit(*args, **kwargs)
