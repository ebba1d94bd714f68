"""The `/` commands that stand in for the dashboard's keys where there is no screen."""

from collections.abc import Callable
from typing import NamedTuple

from fleet_tui.core import commands, taking_back
from fleet_tui.core.agents import Agent
from fleet_tui.core.authorship import losses
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.phase import agents_are_at_work
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.output import questions, reading
from fleet_tui.output.questions import Response
from fleet_tui.output.report import as_text


class TypedCommand(NamedTuple):
    arguments: str
    """Those in brackets may be left out."""
    meaning: str
    respond: Callable[[Run, str], Response]


def _todo(run: Run, name: str) -> str:
    if name not in run.plan.todos:
        raise Failure(f"There is no todo {name}. There are: {listing(run.plan.todos, 12) or 'none'}.")
    return name


def _worker(run: Run, name: str) -> Agent:
    """Return the latest worker of the todo with this id, or else the worker with this name."""
    workers = facts(run).attempts.get(name) or [worker for worker in run.workers.values() if worker.name == name]
    if not workers:
        raise Failure(f"{_todo(run, name)} has had no worker.")
    return workers[-1]


def _help(run: Run, words: str) -> Response:
    lines = [f"{_usage(name)}: {command.meaning}" for name, command in TYPED_COMMANDS.items()]
    return Response([*lines, "An empty line repeats the question."])


def _log(run: Run, name: str) -> Response:
    return Response(reading.log(_worker(run, name) if name else run.parent))


def _diff(run: Run, name: str) -> Response:
    """Read one file, or each file that one todo has changed. With no name, list the files."""
    totals = run.history.totals
    if not totals:
        raise Failure("No change to a file is recorded.")
    if not name:
        lines = [f"{path}: {added} added, {removed} removed" for path, (added, removed) in sorted(totals.items())]
        return Response([*map(reading.on_one_line, lines), "Type /diff and a file or a todo to read its changes."])
    if name in totals:
        return Response(command=commands.ReadDiff(name))
    files = facts(run).work.get(name)
    if not files:
        raise Failure(f"{name} is neither a changed file nor a todo with changes.")
    first, *others = [commands.ReadDiff(file.path, file.edits) for file in files]
    return Response(command=first, further_commands=others)


def _tell(run: Run, words: str) -> Response:
    name, _, text = words.partition(" ")
    if not text:
        raise Failure(f"Type {_usage('/tell')}.")
    return Response(command=commands.MessageWorker(_worker(run, name).id, text))


def _pause(run: Run, words: str) -> Response:
    if not agents_are_at_work(run, facts(run).active):
        raise Failure("No agent is at work.")
    return Response(command=commands.PauseAll())


def _continue(run: Run, words: str) -> Response:
    if not (run.pause or facts(run).can_continue):
        raise Failure("It is running." if facts(run).running else "Nothing is left that could continue.")
    return Response(command=commands.Continue())


def _stop(run: Run, name: str) -> Response:
    if not facts(run).running:
        raise Failure("Nothing is running.")
    if not name:
        return Response(command=commands.StopAll())
    worker = _worker(run, name)
    if worker.state != "running":
        raise Failure(f"{name} has no running worker.")
    return Response(command=commands.StopWorker(worker.id))


def _retry(run: Run, words: str) -> Response:
    name, _, note = words.partition(" ")
    if reason := taking_back.why_busy(run, _todo(run, name)):
        raise Failure(reason)
    if not run.carrying_out:
        raise Failure("The plan has not been started.")
    return Response(command=commands.Retry(name, note))


def _accept(run: Run, name: str) -> Response:
    check = run.checks.get(_todo(run, name))
    if check is None or (check.state in ("", "passed", "accepted") and not check.weakened_lines):
        raise Failure(f"{name} has no check that stands in its way.")
    return Response(confirmation=questions.accepting(run, name))


def _take_back(run: Run, name: str) -> Response:
    """The trial changes nothing. The question follows from its result."""
    if reason := taking_back.why_not(run, _todo(run, name), "/retry"):
        raise Failure(reason)
    return Response(command=commands.TryTakeBack(name))


def _undo(run: Run, words: str) -> Response:
    if run.undoable_take_back is None:
        raise Failure("There is nothing to restore.")
    return Response(command=commands.UndoEdit())


def _put_back(run: Run, words: str) -> Response:
    if not losses(run):
        raise Failure("No work was lost.")
    return Response(command=commands.PutBack())


def _restart(run: Run, words: str) -> Response:
    restarts = [commands.RestartStalled(agent.id) for agent in run.agents if agent.is_stalled]
    if not restarts:
        raise Failure("No call has stalled.")
    return Response(command=restarts[0], further_commands=restarts[1:])


def _commit(run: Run, branch: str) -> Response:
    if facts(run).running:
        raise Failure("A branch can be made once the run has ended.")
    return Response(["Checking and making the branch."], commands.Commit(branch, checks_commits=True))


def _goal(run: Run, goal: str) -> Response:
    if not run.began or facts(run).running:
        raise Failure("A new plan can be made once this run has ended.")
    return Response(command=commands.PlanAgain(goal, mentions(goal)))


def _say(run: Run, text: str) -> Response:
    return Response(command=commands.Send(text, mentions(text)))


TYPED_COMMANDS = {
    "/status": TypedCommand("", "Say how the run stands.", lambda run, _: Response(reading.status(run))),
    "/plan": TypedCommand("", "Read the plan.", lambda run, _: Response(reading.plan(run))),
    "/todo": TypedCommand("TODO", "Read a todo.", lambda run, name: Response(reading.todo(run, _todo(run, name)))),
    "/log": TypedCommand("[TODO]", "Read the end of a worker's log, or of the parent's.", _log),
    "/diff": TypedCommand("[FILE or TODO]", "List the changed files, or read the changes.", _diff),
    "/summary": TypedCommand("", "Read the summary.", lambda run, _: Response([as_text(run)])),
    "/say": TypedCommand("TEXT", "Send the parent a message.", _say),
    "/tell": TypedCommand("TODO TEXT", "Send a worker a message.", _tell),
    "/pause": TypedCommand("", "Pause every agent.", _pause),
    "/continue": TypedCommand("", "End a pause, or go on with what is not done.", _continue),
    "/stop": TypedCommand("[TODO]", "Stop one worker, or everything.", _stop),
    "/retry": TypedCommand("TODO [NOTE]", "Have a new worker try the todo.", _retry),
    "/accept": TypedCommand("TODO", "Accept a todo whose check failed or was weakened. Ask first.", _accept),
    "/takeback": TypedCommand("TODO", "Take a todo's changes back. Ask first.", _take_back),
    "/undo": TypedCommand("", "Restore the changes that were taken back last.", _undo),
    "/putback": TypedCommand("", "Put back the edits that an agent has wiped.", _put_back),
    "/restart": TypedCommand("", "Restart the model calls that have stalled.", _restart),
    "/model": TypedCommand("NAME", "Change the model.", lambda _, name: Response(command=commands.UseModel(name))),
    "/commit": TypedCommand("BRANCH", "Make a branch with one commit for each done todo.", _commit),
    "/goal": TypedCommand("TEXT", "Plan another goal.", _goal),
    "/help": TypedCommand("", "List these commands.", _help),
    "/quit": TypedCommand("", "Quit. If the run has not ended, ask first.", lambda *_: Response(leaving="quit")),
}


def _usage(name: str) -> str:
    return f"{name} {TYPED_COMMANDS[name].arguments}".rstrip()


def respond(run: Run, text: str) -> Response:
    """Return what follows from a text that starts with a slash, or raise the Failure that says why nothing does."""
    name, *rest = text.split(maxsplit=1)
    words = "".join(rest)
    command = TYPED_COMMANDS.get(name.lower())
    if command is None:
        raise Failure(f"There is no command {name}. Type /help for the list, or /say and a text for the agent.")
    needs_words = command.arguments and not command.arguments.startswith("[")
    if needs_words and not words:
        raise Failure(f"Type {_usage(name.lower())}.")
    return command.respond(run, words)
