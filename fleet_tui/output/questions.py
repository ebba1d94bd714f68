"""The questions that are asked where there is no screen, and what each typed answer stands for."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from fleet_tui.core import arrangement, commands
from fleet_tui.core.actions import ACTIONS
from fleet_tui.core.agents import Request
from fleet_tui.core.asking import answer_to, before_leaving, covered_with, kinds_that_ask, programs_to_offer
from fleet_tui.core.authorship import losses
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.state import Run
from fleet_tui.core.taking_back import AN_AGENT_CAN, MOST_FILES, affected_todos, files_at_stake
from fleet_tui.core.team import Team
from fleet_tui.core.text import exactly, listing, plural, without_diff_headers
from fleet_tui.output import reading
from fleet_tui.output.reading import exact_lines, indented, on_one_line

MOST_DIFF_LINES = 20
LEAST_FEEDBACK = 4
"""A shorter text, such as `yes`, is taken for a slip of the hand."""


class Response(NamedTuple):
    """This is what follows from a typed text. A question that it does not settle stays open."""

    lines: Sequence[str] = ()
    command: commands.Command[Any] | None = None
    further_commands: Sequence[commands.Command[Any]] = ()
    leaving: Literal["quit", "detach", "stop", "stay"] | None = None
    confirmation: "Choice | None" = None
    """This is asked next, before any other question."""

    @property
    def settles(self) -> bool:
        return self.command is not None or self.leaving is not None


class Question(ABC):
    about: object = None
    """The question is withdrawn when this changes."""

    @abstractmethod
    def lines(self) -> list[str]:
        """Return all that the user has to know before answering."""

    @abstractmethod
    def prompt(self) -> str:
        """Return the last line, which says what to type."""

    @abstractmethod
    def answer(self, text: str) -> Response:
        """Take the typed text, which is not empty. Raise a Failure if it is no answer."""

    def is_same_as(self, other: "Question | None") -> bool:
        return type(other) is type(self) and other is not None and other.about == self.about


def _numbered(labels: Sequence[str]) -> list[str]:
    return [f"{number}. {label}" for number, label in enumerate(labels, 1)]


class Choice(Question):
    """It takes nothing but the number of one of its options."""

    def __init__(self, about: object, explanation: list[str], options: dict[str, Response]) -> None:
        self.about = about
        self._explanation = explanation
        self._options = options

    def lines(self) -> list[str]:
        return [*self._explanation, *_numbered(list(self._options))]

    def prompt(self) -> str:
        return f"Type a number from 1 to {len(self._options)}."

    def answer(self, text: str) -> Response:
        for number, response in enumerate(self._options.values(), 1):
            if text == str(number):
                return response
        raise Failure("That is none of the choices.")


def trust(run: Run) -> Choice:
    explanation = [
        on_one_line(f"Trust this folder? {run.cwd}"),
        "These files would have the runtime start programs, with your rights and without asking:",
        *exact_lines("\n".join(run.untrusted)),
    ]
    options = {
        "Do not trust it, and continue with them switched off": Response(command=commands.DecideTrust("no")),
        "Trust it this once": Response(command=commands.DecideTrust("session")),
        "Trust it from now on, also in Copilot CLI": Response(command=commands.DecideTrust("user")),
    }
    return Choice("trust", explanation, options)


def place(run: Run, *, offers_worktree: bool) -> Choice:
    options = {}
    if offers_worktree:
        options["Use a worktree, which keeps them apart"] = Response(command=commands.ChoosePlace("worktree"))
    options["Work here all the same"] = Response(command=commands.ChoosePlace("checkout"))
    options["Do not start"] = Response(command=commands.ChoosePlace("nowhere"))
    return Choice("place", [on_one_line(run.other_fleet)], options)


def quitting(run: Run, allowed_ahead: Collection[str], *, can_be_left: bool) -> Choice:
    options = {"Stay": Response(leaving="stay"), "Stop it and quit": Response(leaving="stop")}
    if can_be_left:
        options[f"Leave it running. {before_leaving(run, allowed_ahead)}"] = Response(leaving="detach")
    return Choice("quit", ["Quit? The run has not ended."], options)


def _confirming(explanation: list[str], verb: str, command: commands.Command[Any]) -> Choice:
    options = {"Leave it as it is": Response(["Nothing was changed."], leaving="stay"), verb: Response(command=command)}
    return Choice(command.id, explanation, options)


def accepting(run: Run, todo: str) -> Choice:
    explanation = [on_one_line(f"Accept {todo} as done without its check? The report will say so.")]
    explanation += indented("\n".join(run.checks[todo].weakened_lines))
    return _confirming(explanation, "Accept it", commands.Accept(todo))


def taking_back(run: Run, todo: str, trial: commands.TakeBackTrial) -> Response:
    """Ask whether the todo is to be taken back. If it cannot be, offer an agent that removes its changes."""
    if not trial.obstacle:
        lines = [f"Take back the changes of {todo}?", *_files_that_go(run, todo, trial.deleted)]
        verb = "Take them back"
        command: commands.Command[Any] = commands.TakeBack(todo)
    else:
        lines = [f"{todo} cannot be taken back. {trial.obstacle}"]
        if not run.carrying_out:
            return Response([on_one_line(line) for line in lines])
        lines.append(AN_AGENT_CAN)
        verb = "Have an agent remove it"
        command = commands.HaveRemoved(todo)
    lines += affected_todos(run, todo)
    return Response(confirmation=_confirming([on_one_line(line) for line in lines], verb, command))


def _files_that_go(run: Run, todo: str, deleted: Collection[str]) -> list[str]:
    deleted = set(deleted)
    files = files_at_stake(run, todo, deleted)
    lines = []
    for file in files[:MOST_FILES]:
        fate = " It will be deleted." if file.path in deleted else ""
        lines.append(f"The file {file.path}: {file.added} added, {file.removed} removed.{fate}")
    if rest := files[MOST_FILES:]:
        to_delete = [file for file in rest if file.path in deleted]
        lines.append(f"And {plural(len(rest), 'more file')}, of which {len(to_delete):,} will be deleted.")
    if inferred := [file.path for file in files if file.inferred]:
        lines.append(f"Changed while a command ran: {listing(inferred, 12)}. If you saved it then, your edit goes too.")
    return lines


class Goal(Question):
    def __init__(self, proposed: str) -> None:
        self._proposed = proposed

    def lines(self) -> list[str]:
        return ["Type /help at any time for the commands."]

    def prompt(self) -> str:
        if self._proposed:
            return f"What is the goal? Type it, or y for this one: {on_one_line(self._proposed)}"
        return "What is the goal?"

    def answer(self, text: str) -> Response:
        goal = self._proposed if self._proposed and text.lower() in ("y", "yes") else text
        return Response(command=commands.Send(goal, mentions(goal)))


class Turn(Question):
    """Nothing is at work, and the parent takes a message."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def lines(self) -> list[str]:
        known = facts(self._run)
        lines = [f"{known.headline}."] if self._run.carrying_out else []
        if known.stop_reason:
            lines.append(on_one_line(known.stop_reason))
        if losses(self._run):
            lines.append("Type /putback to put back the edits that were wiped.")
        if known.can_continue:
            lines.append("Type /continue to go on with what is not done.")
        return lines

    def prompt(self) -> str:
        return "Your turn. Type a message for the agent, or /help, or /quit."

    def answer(self, text: str) -> Response:
        return Response(command=commands.Send(text, mentions(text)))


class PlanDecision(Question):
    def __init__(self, run: Run, allowed_ahead: Collection[str]) -> None:
        self._run = run
        self._allowed_ahead = allowed_ahead
        self._checks = facts(run).checks_in_the_plan
        self._programs = programs_to_offer(run, allowed_ahead)
        self._allows_edits = False
        self._allows_programs = False
        self._reviews: bool | None = None
        self.about = (run.approval, run.plan_text, facts(run).goal_plan.todos)

    def lines(self) -> list[str]:
        lines = reading.plan(self._run)
        if self._checks:
            lines.append("The checks run without asking once you approve.")
        lines += [self._arrangement(), self._rights()]
        if denials := arrangement.denials(self._run):
            lines.append(denials)
        if "*" not in self._allowed_ahead:
            verb = "stop allowing" if self._allows_edits else "allow"
            lines.append(f"To {verb} edits in this folder ahead, type edits.")
        if self._programs:
            verb = "stop allowing" if self._allows_programs else "allow"
            lines.append(f"To {verb} {exactly(', '.join(self._programs))} ahead, type programs.")
        lines.append(f"To turn the reviewer {'off' if self._team.reviews else 'on'}, type review.")
        recommended = self._run.approval.recommended if self._run.approval else ""
        actions = []
        for name, meaning in ACTIONS.items():
            remark = " (recommended)" if name == recommended else ""
            actions.append(f"{name}: {meaning}{remark}")
        return [*lines, "How should it continue?", *_numbered(actions)]

    def _arrangement(self) -> str:
        run = self._run
        sentences = [
            f"It runs {arrangement.place(run).short}.",
            arrangement.models(run, self._team).whole,
            arrangement.checks(run).whole,
            f"The reviewer is {'on' if self._team.reviews else 'off'}.",
        ]
        return on_one_line(" ".join(sentences))

    @property
    def _team(self) -> Team:
        return self._run.team if self._reviews is None else self._run.team._replace(reviews=self._reviews)

    def _rights(self) -> str:
        allowed = set(self._allowed_ahead)
        if "*" in allowed:
            return "Nothing will ask." if self._run.rights.denied else "Everything is allowed, so nothing will ask."
        if self._allows_edits:
            allowed.add("write")
        if self._allows_programs:
            allowed.update(f"shell({program})" for program in self._programs)
        asking = [*kinds_that_ask(allowed), "MCP tools", "paths outside the folder"]
        return f"You will be asked about {listing(asking, 5)}."

    def prompt(self) -> str:
        return f"Type a number from 1 to {len(ACTIONS)} to approve the plan, or type your feedback."

    def answer(self, text: str) -> Response:
        for number, action in enumerate(ACTIONS, 1):
            if text in (str(number), action):
                programs = self._programs if self._allows_programs else ()
                choices = (self._allows_edits, self._checks, None, programs, self._reviews)
                return Response(command=commands.Approve(action, "", *choices))
        if text.lower() == "review":
            self._reviews = not self._team.reviews
            return Response([arrangement.review(self._run, self._team).whole])
        if text.lower() == "edits":
            self._allows_edits = not self._allows_edits
            return Response([self._rights()])
        if text.lower() == "programs":
            self._allows_programs = not self._allows_programs
            return Response([self._rights()])
        first_line = text.partition("\n")[0]
        if len(first_line) < LEAST_FEEDBACK or not any(character.isalpha() for character in first_line):
            raise Failure("That is none of the choices, and too short for feedback.")
        return Response(["Your feedback goes to the agent."], commands.RequestChanges(text))


def _asker(run: Run, request: Request) -> str:
    who = f"The check of {request.check_of}" if request.check_of else run.agent(request.agent).label
    return on_one_line(who)


class Permission(Question):
    def __init__(self, run: Run, request: Request) -> None:
        self._run = run
        self._request = request
        self._diff = indented(without_diff_headers(request.diff))
        self.about = request

    def lines(self) -> list[str]:
        request = self._request
        subject = exact_lines(request.subject)
        length = f", in {len(subject)} lines" if len(subject) > 1 else ""
        lines = [f"{_asker(self._run, request)} asks for permission: {on_one_line(request.kind)}{length}", *subject]
        if request.reason:
            lines.append(f"Why: {on_one_line(request.reason)}")
        if len(self._diff) > MOST_DIFF_LINES:
            lines.append(f"Its diff has {plural(len(self._diff), 'line')}. Type d to read it.")
        elif self._diff:
            lines += ["Its diff:", *self._diff]
        if request.warning:
            lines.append(f"Warning: {on_one_line(request.warning)}")
        return lines

    def prompt(self) -> str:
        prompt = "Allow it? Type y to allow, or n to deny. A reason may follow the n."
        if self._request.session_rule:
            prompt += f" Type a to allow for this session: {exactly(self._request.session_scope)}"
        return prompt.replace("\n", " ")

    def answer(self, text: str) -> Response:
        request = self._request
        if text.lower() in ("y", "yes"):
            return Response(["Allowed."], commands.Allow(request.id))
        if text.lower() == "a" and request.session_rule:
            others = covered_with(request, self._run.requests.values())
            further = [commands.Allow(other.id, for_session=True) for other in others]
            return Response(["Allowed for this session."], commands.Allow(request.id, for_session=True), further)
        if text.lower() == "d" and self._diff:
            return Response(self._diff)
        word, _, reason = text.partition(" ")
        if word.lower().rstrip(",.:") in ("n", "no"):
            return Response(["Denied."], commands.Deny(request.id, reason.strip()))
        raise Failure("That is none of the choices.")


class AgentsQuestion(Question):
    """An agent asks it, or fleet-tui asks it about an agent."""

    def __init__(self, run: Run, request: Request) -> None:
        self._run = run
        self._request = request
        self.about = request

    def lines(self) -> list[str]:
        request = self._request
        choices = [exactly(choice).replace("\n", " ") for choice in request.choices]
        return [f"{_asker(self._run, request)} needs an answer:", *exact_lines(request.subject), *_numbered(choices)]

    def prompt(self) -> str:
        if not self._request.choices:
            return "Type your answer."
        own_words = ", or your own words" if self._request.freeform else ""
        return f"Type a number from 1 to {len(self._request.choices)}{own_words}."

    def answer(self, text: str) -> Response:
        return Response(command=commands.Answer(self._request.id, answer_to(self._request, text)))
