"""The keys that say how the fleet will run: where, on which model, and what is allowed, checked and reviewed."""

from functools import partial

from fleet_tui.core import arrangement
from fleet_tui.core.asking import programs_to_offer
from fleet_tui.core.commands import Approve, TryChecks
from fleet_tui.core.facts import facts
from fleet_tui.core.team import Team
from fleet_tui.core.text import exactly, listing, one_line
from fleet_tui.ui.rows import Row, joined, phrase, width_of
from fleet_tui.ui.screens.arrangement import Arrangement, Setting
from fleet_tui.ui.screens.model_choice import ask_for_a_model
from fleet_tui.ui.screens.parts.part import Part, Target
from fleet_tui.ui.screens.parts.plan import PlanActions, why_not_reviewable
from fleet_tui.ui.views import checks, rights
from fleet_tui.ui.widgets.prompt import Question

ALLOWED_AHEAD = "Allowed before the plan was made, by a flag or by Copilot's saved settings."
NO_PROGRAMS = "The checks use no program that would have to be allowed."


class Arranging(Part):
    def __init__(self, target: Target, plan_actions: PlanActions) -> None:
        super().__init__(target)
        self._plan_actions = plan_actions
        self._allows_edits = False
        self._allowed_programs: tuple[str, ...] = ()

    @property
    def _team(self) -> Team:
        team = self.run.team
        if self.fleet.reviews is not None:
            team = team._replace(reviews=self.fleet.reviews)
        return team._replace(worker_model=self.fleet.worker_model or team.worker_model)

    @property
    def offer(self) -> rights.Offer:
        programs = self._programs_to_offer()
        if programs != self._allowed_programs:  # The user has allowed the programs that they saw, and no others.
            self._allowed_programs = ()
        return rights.Offer(self._allows_edits, programs, bool(self._allowed_programs))

    def _programs_to_offer(self) -> tuple[str, ...]:
        return programs_to_offer(self.run, self.fleet.allowed_ahead)

    def approval(self, action: str, remarks: str, shown_checks: tuple[str, ...]) -> Approve:
        fleet = self.fleet
        return Approve(
            action,
            remarks,
            allow_edits=self._allows_edits,
            checks=shown_checks,
            ticks=fleet.ticks,
            programs=self._allowed_programs,
            reviews=fleet.reviews,
            worker_model=fleet.worker_model,
        )

    def line(self, width: int) -> Row:
        """Sum the arrangement up. If it is too long, the model's name gives way, but not the count of others."""
        run = self.run
        team = self._team
        allowed = rights.allowed_with(self.fleet.allowed_ahead, self.offer)
        checked = arrangement.checks(run).short
        key = (f"{self.app.keymap.shown('arrangement')} ", "run bold")
        model, plus, others = arrangement.models(run, team).short.partition(" +")
        for verb, room in (("Runs ", 60), ("Runs ", 20), ("Runs ", 14), ("", 14), ("", 6)):
            parts = [
                phrase(f"{arrangement.place(run).short} on {one_line(model, room)}{plus}{others}"),
                phrase(arrangement.rights(run, allowed), "warn" if "*" in allowed else ""),
                phrase(checked, "warn" if checked == "no checks" else ""),
                phrase(arrangement.review(run, team).short, "ok" if team.reviews else ""),
            ]
            row: Row = (key, (verb, "dim"), *joined(parts))
            if width_of(row) <= width:
                break
        return row

    # The one place

    def cannot_arrangement(self) -> str:
        return why_not_reviewable(self.run)

    def action_arrangement(self) -> None:
        self.app.push_screen(Arrangement(self.fleet, self._settings))

    def _settings(self) -> list[Setting]:
        run = self.run
        team = self._team
        why_here = "" if self.fleet.may_choose_a_worktree else "The place is chosen before the goal is sent."
        change_place = partial(self.app.call_later, self.app.run_action, "worktree")
        checked = f"{arrangement.checks(run).whole} {checks.how_the_trial_stands(run)}"
        settings = [
            Setting("Where", arrangement.place(run).whole, change_place, why_fixed=why_here),
            Setting("Model", arrangement.models(run, team).whole, self._choose_model),
            self._edits_setting(),
            self._programs_setting(),
            Setting("Checks", checked, self.action_try_checks, why_fixed=self.cannot_try_checks()),
            Setting("Review", arrangement.review(run, team).whole, self.action_review, team.reviews),
        ]
        if denials := arrangement.denials(run):
            settings.append(Setting("Denied", denials, lambda: None, why_fixed="Only --deny-tool sets that."))
        if task_file := self.fleet.session.traits.task_file:
            ticks = run.ticks if self.fleet.ticks is None else self.fleet.ticks
            text = f"Tick the boxes in {one_line(task_file)} as their todos are done."
            settings.append(
                Setting("Boxes", text, self._plan_actions.action_tick, ticks, self._plan_actions.cannot_tick())
            )
        return settings

    def _edits_setting(self) -> Setting:
        text = "Edit files in the working folder without asking, but never in .git/."
        is_on = self._allows_edits
        if rights.is_allowed_ahead("write", self.fleet.allowed_ahead):
            text = ALLOWED_AHEAD
            is_on = True
        return Setting("Edits", text, self.action_allow_edits, is_on, self.cannot_allow_edits())

    def _programs_setting(self) -> Setting:
        offer = self.offer
        is_on: bool | None = offer.allows_programs
        if offer.programs:
            text = f"Run {exactly(listing(offer.programs, 30))} without asking."
        elif rights.is_allowed_ahead("shell", self.fleet.allowed_ahead) or facts(self.run).programs_of_the_checks:
            text = ALLOWED_AHEAD
            is_on = True
        else:
            text = NO_PROGRAMS
            is_on = None
        return Setting("Programs", text, self.action_allow_programs, is_on, self.cannot_allow_programs())

    def _choose_model(self) -> None:
        def chosen(model: str) -> None:
            if self.app.may_approve():
                self.fleet.worker_model = model.strip()

        question = Question("The workers' model", chosen, "model", self._team.worker_model)
        ask_for_a_model(self.app, self.run, question)

    # The keys that go there directly

    def cannot_allow_edits(self) -> str:
        if reason := why_not_reviewable(self.run):
            return reason
        return "Edits are allowed already." if rights.is_allowed_ahead("write", self.fleet.allowed_ahead) else ""

    def action_allow_edits(self) -> None:
        if self._allows_edits:
            self._allows_edits = False
        elif self.app.may_approve():
            self._allows_edits = True

    def cannot_allow_programs(self) -> str:
        if reason := why_not_reviewable(self.run):
            return reason
        return "" if self._programs_to_offer() else NO_PROGRAMS

    def action_allow_programs(self) -> None:
        if self._allowed_programs:
            self._allowed_programs = ()
        elif self.app.may_approve():
            self._allowed_programs = self._programs_to_offer()

    cannot_review = cannot_arrangement

    def action_review(self) -> None:
        if self._team.reviews:
            self.fleet.reviews = False
            self.app.say("No reviewer will read the work.")
        elif self.app.may_approve():
            self.fleet.reviews = True
            self.app.say(arrangement.review(self.run, self._team).whole)

    def cannot_try_checks(self) -> str:
        if reason := why_not_reviewable(self.run):
            return reason
        return "" if facts(self.run).checks_in_the_plan or self.run.check_each else "No todo has a check."

    def action_try_checks(self) -> None:
        if self.app.may_approve():
            self.sender.send(TryChecks(facts(self.run).checks_in_the_plan))
