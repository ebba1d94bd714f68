"""Intervening in a running fleet."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fleet_tui.core import commands
from fleet_tui.core.change import Change, marking
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Todo
from fleet_tui.demo.play import create
from fleet_tui.demo.server import Call, Reply
from tests.support.driver import until
from tests.support.model import job, story
from tests.support.sessions import approve, reach, serving

pytestmark = pytest.mark.anyio
EXAMPLE = Path(__file__).parents[2] / "examples" / "reviewer"


def states(run):
    return sorted((worker.name, worker.state) for worker in run.workers.values())


def log_of(run, name):
    return "\n".join(entry.as_text() for agent in run.agents if agent.name == name for entry in agent.log)


async def test_one_worker_is_stopped_while_another_finishes(world):
    world.model.story = story(job("slow"), job("other"))
    world.model.hold("slow", "other")
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.see("2 running")
        await ui.press("x", "n", "x")
        await ui.see("Stop slow?")
        await ui.press("y")
        await ui.see("1 running")
        world.model.release("other")
        await ui.see("Incomplete: 1/2 done, 1 worker cut off")
        assert states(ui.run) == [("other", "completed"), ("slow", "cancelled")]


async def test_stopping_all_and_going_on(world):
    world.model.story = story(job("a"), job("b"))
    world.model.hold("a", "b", turn=0)
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await until(lambda: states(session.run) == [("a", "running"), ("b", "running")])
        await session.ask(commands.StopAll())
        await reach(session, "Incomplete: 0/2 done")
        assert facts(session.run).can_continue
        assert states(session.run) == [("a", "cancelled"), ("b", "cancelled")]
        world.model.release()
        await session.ask(commands.Continue())
        await reach(session, "Complete: 2/2 done")


async def test_a_worker_and_the_parent_are_steered(world):
    world.model.hold("one")
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await until(lambda: world.model.waiting("one") and session.run.workers)
        (worker,) = session.run.workers
        await session.ask(commands.MessageWorker(worker, "quit using xz"))
        await session.ask(commands.Send("Hurry up"))
        world.model.release()
        await until(lambda: world.model.told("quit using xz", "one") and world.model.told("Hurry up"))
        await reach(session, "Complete: 1/1 done")
        assert "quit using xz" in log_of(session.run, "one")


async def test_a_running_command_shows_its_output_and_a_message_to_the_parent_says_that_it_waits(world):
    world.model.story = story(job("one", run="echo $((6 * 7)); until test -f go; do sleep 0.1; done; exit 1"))
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.see("│ 42", "running a command 0:")
        await ui.press("0", "m", *"Hurry up", "enter")
        await ui.see("Hurry up (not read yet)")
        (world.project / "go").touch()
        await ui.see("Complete, with problems")
        assert "exit 1" in log_of(ui.run, "one")
        assert world.model.told("Hurry up")
        assert ui.run.parent.unread == {}


async def test_a_message_that_a_stopped_worker_never_read_is_not_lost_in_silence(world):
    world.model.hold("one")
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.see("1 running")
        await ui.until(lambda: world.model.waiting("one"))
        await ui.press("m", *"Use tabs", "enter")
        await ui.see("Use tabs (not read yet)")
        await ui.press("-")
        await ui.see("Its worker runs on")
        await ui.press("escape", "x", "y")
        await ui.see("never got your message: Use tabs", "one  stopped")
    async with world.screen(resume=world.session.name) as ui:  # Its record has an event that the SDK cannot read.
        await ui.dismiss("Earlier flags do not apply")
        await ui.see("1 stopped", "C starts one again")


async def test_a_failed_todo_is_retried_to_completion_through_the_parent(world):
    world.model.story = story(job("flaky", outcome="fail"), job("after", "flaky"))
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await reach(session, "Incomplete")
        world.model.recast(job("flaky", file="second.txt"))
        await session.ask(commands.Retry("flaky", "Use the sandbox"))
        await reach(session, "Complete: 2/2 done")
        assert facts(session.run).problems == []
        assert states(session.run) == [("after", "completed"), ("flaky", "completed"), ("flaky", "failed")]
    assert world.model.told("Use the sandbox")
    assert world.report()["problems"] == []


async def test_todos_are_added_and_marked_while_the_fleet_runs(world):
    world.model.story = story(job("stuck", outcome="forget"), job("long"))
    world.model.hold("long")
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await until(lambda: ("stuck", "completed") in states(session.run))
        await session.ask(commands.EditTodos(marking(session.run.plan, "done", "stuck")))
        await session.ask(commands.EditTodos(Change(added=(Todo("late-idea", "Late idea"),))))
        await until(lambda: session.run.plan.done == 1 and len(session.run.plan.todos) == 3)
        world.model.release()
        await reach(session, "Complete: 3/3 done")
    assert world.model.told("+ added the todo late-idea: Late idea")


async def test_past_the_cap_a_dispatch_is_refused_until_the_todo_gets_a_worker(world):
    world.model.story = story(job("a"), job("b"), job("c"))
    world.model.hold("a", "b", "c")
    async with serving(world.source("--allow-all", "--max-workers", "2")) as session:
        run = session.run
        await approve(session)
        await until(lambda: [state for _, state in states(run)] == ["running", "running"] and facts(run).problems)
        (problem,) = facts(run).problems
        assert problem.kind == "dispatch_refused"
        world.model.release()
        await reach(session, "Incomplete: 2/3 done")
        await session.ask(commands.Retry(problem.todo))
        await reach(session, "Complete: 3/3 done")
        assert facts(run).problems == []
    assert world.model.told("at most 2 sub-agents")


async def test_a_synchronous_worker_and_a_nested_one_have_their_own_panes(world):
    inner = {"name": "inner", "description": "Help", "agent_type": "general-purpose", "mode": "sync"}
    nest = Reply("Delegating.", (Call("task", {**inner, "prompt": "You own the todo `changelog`."}),))
    outer = job("outer", mode="sync")
    world.model.story = story(replace(outer, steps=(nest, *outer.steps)))
    async with world.screen("--fleet", "--allow-all", size=(200, 50)) as ui:
        await ui.see("▸ Summary", "Complete: 1/1 done")
        await ui.press("escape", "]")
        await ui.see("inner under outer")
        assert states(ui.run) == [("inner", "completed"), ("outer", "completed")]
        assert "changelog.txt" in log_of(ui.run, "inner")
        assert "changelog.txt" not in log_of(ui.run, "outer") + log_of(ui.run, "parent")


async def test_a_failed_check_is_part_of_the_ending_and_is_handed_to_the_parent(world):
    def fix(talk):
        asked = talk.todo is None and "failed with exit code 3" in talk.turns[-1][1]
        return Reply("Fixing.", (create("fixed", "yes"),)) if asked else None

    world.model.override = fix
    async with world.screen("--fleet", "--allow-all", "--check", "test -f fixed || { echo not fixed; exit 3; }") as ui:
        await ui.see("failing its check", "exit code 3", "│ not fixed")
        await ui.press("F")
        await ui.see("Complete: 1/1 done, the check passed")
    assert world.report()["check"]["exit_code"] == 0


async def test_the_diff_has_new_files_and_shell_edits(world):
    (world.project / "old.txt").write_text("before\n")
    world.model.story = story(job("one", run="echo after > old.txt"))
    async with world.screen("--fleet", "--allow-all") as ui:
        await ui.see("Complete")
        await ui.press("D")
        await ui.see("The run's diff", "-before", "+after", "+one")
    sizes = {change["path"]: (change["added"], change["removed"]) for change in world.report()["changes"]}
    assert sizes == {"old.txt": (1, 1), "one.txt": (1, 0)}


async def test_autopilots_cap_on_continuations_is_told_and_can_be_passed(world):
    world.model.override = lambda talk: None if talk.planning else Reply("Thinking it over.")
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.see("cap on continuations", "C continues")
        world.model.override = lambda talk: None
        await ui.press("C")
        await ui.see("Complete: 1/1 done")


async def test_the_credit_limit_shows_what_is_left_and_that_it_stopped_the_run(world):
    cost = {"copilot_usage": {"token_details": [], "total_nano_aiu": 8_000_000_000}}
    world.model.story = story(job("a"), job("b", "a"), job("c", "b"))
    world.model.usage = cost
    async with world.screen("--allow-all", "--max-ai-credits", "30") as ui:
        await ui.see("14 credits left")
        await ui.approve()
        await ui.see("The credit limit stopped the run", "overshoot", "0 credits left")


async def test_the_example_plugins_worker_type_is_listed_dispatched_and_hooked(world):
    world.model.story = story(job("one", agent_type="reviewer:reader"))
    plugin = shutil.copytree(EXAMPLE, world.home / "plugin")
    (plugin / "hooks.json").write_text(
        (plugin / "hooks.json").read_text().replace('"true"', f'"echo x >> {plugin}/ran"')
    )
    async with world.screen("--fleet", "--allow-all", "--plugin-dir", plugin) as ui:
        await ui.see("▸ Summary", "Complete: 1/1 done")
        await ui.press("escape")
        await ui.see("reviewer:reader")
        assert "agent reviewer:reader selected" in log_of(ui.run, "one")
        await ui.press("T")
        await ui.see("Reads a change and reports", "general-purpose")
    assert world.model.told("Report mistakes; do not fix them.", "one")
    assert (plugin / "ran").read_text() == "x\nx\n"


async def test_a_hook_that_denies_or_fails_shows_in_its_workers_log(world, tmp_path):
    deny = json.dumps({"permissionDecision": "deny", "permissionDecisionReason": "no commands today"})
    hooks = {
        "preToolUse": [{"type": "command", "bash": f"grep -q 'touch ran' && echo '{deny}'; true"}],
        "postToolUse": [{"type": "command", "bash": "! grep -q 'one.txt'"}],
    }
    (tmp_path / "plugin.json").write_text('{"name": "guard"}')
    (tmp_path / "hooks.json").write_text(json.dumps({"version": 1, "hooks": hooks}))
    world.model.story = story(job("one", run="touch ran"))
    async with serving(world.source("--allow-all", "--plugin-dir", tmp_path)) as session:
        await approve(session)
        await reach(session, "Complete, with problems")
        assert "hook preToolUse denied: no commands today" in log_of(session.run, "one")
        assert "hook postToolUse failed" in log_of(session.run, "one")
    assert not (world.project / "ran").exists()


def test_an_agent_is_chosen_by_name_and_a_wrong_name_lists_the_others(world):
    assert world.plain("--allow-all", "--plugin-dir", EXAMPLE, "--agent", "reviewer:reader").returncode == 0
    assert world.model.told("Report mistakes; do not fix them.")
    wrong = world.plain("--plugin-dir", EXAMPLE, "--agent", "nobody")
    assert wrong.returncode == 2
    assert "Available: reviewer:reader" in wrong.stderr
