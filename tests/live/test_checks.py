"""Done means checked."""

import json
from dataclasses import replace

import pytest

from fleet_tui.commands.settings import config_path
from fleet_tui.core.change import Change
from fleet_tui.core.commands import EditTodos
from fleet_tui.demo.play import _dispatch, create, mark, shell, sql
from fleet_tui.demo.server import Reply
from fleet_tui.session.live.checker import Checker
from tests.support.driver import wait
from tests.support.model import job, story
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio
UNTIL_GO = "touch began; until test -f go; do sleep 0.05; done"


def then(first, *steps):
    """What its worker does once it has been sent back."""
    return replace(first, steps=(*first.steps, *steps))


def checks(world):
    found = {todo["id"]: todo for todo in world.report()["todos"]}
    return {
        name: (t["status"], t["check"] and t["check"]["exit_code"], t["check"] and t["check"]["runs"])
        for name, t in found.items()
    }


def problems(world):
    return {(problem["kind"], problem["todo"]): problem["message"] for problem in world.report()["problems"]}


def configure(text):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(text)


async def test_a_worker_is_sent_back_and_nothing_that_depends_on_it_starts_before_it_passes(world):
    api = job("api", check=f"echo checking-now; {UNTIL_GO}; cat fixed")
    api = then(api, Reply("", (create("fixed", "yes"),)), Reply("", (mark("done", "api"),)), Reply("Fixed."))
    client = job("client", "api", run="cat fixed")
    world.model.story = story(api, client, sleeps=True)
    eager = Reply("", (mark("in_progress", "client"), _dispatch(client)))
    world.model.override = lambda talk: eager if talk.todo is None and "Hurry" in talk.turns[-1][1] else None
    world.model.hold("api", turn=3)
    async with world.screen("--allow-tool", "write") as ui:
        await ui.see("Checks, which run without asking", "$ echo checking-now", "No check: client")
        await ui.approve()
        await ui.see("api     checking", "│ checking-now")
        (world.project / "go").touch()
        await ui.see("sent back (1 of 2)")
        await ui.press("0", "m", *"Hurry", "enter")
        await ui.until(lambda: world.model.told("client cannot start or finish yet"))
        assert ("client" in world.model.heard, ui.run.plan.status("api")) == (False, "in_progress")
        world.model.release()
        await ui.see("Complete: 2/2 done")
    assert world.model.told("cat: fixed: No such file", "api")
    assert (checks(world), problems(world)) == ({"api": ("done", 0, 3), "client": ("done", None, None)}, {})


def test_a_check_that_never_passes_blocks_its_todo_and_the_parent_is_told_the_truth(world):
    world.model.story = story(job("api", check="echo 2 failed; exit 3"), job("client", "api"))
    result = world.plain("--allow-all")
    assert (result.returncode, checks(world)) == (1, {"api": ("blocked", 3, 3), "client": ("pending", None, None)})
    assert "check of api: sent back (2 of 2)" in result.stdout and "1 problem, holding 1" in result.stdout
    assert "exit code 3: 2 failed (3 runs)" in problems(world)["check_failed", "api"]
    assert world.model.told("api is NOT done, and is now blocked")


@pytest.mark.parametrize("action", ["autopilot", "interactive"])
def test_the_parents_own_claim_is_checked_with_the_todos_id_as_plain_text(world, action):
    odd = "it's $(touch H)"
    world.model.story = story(job(odd, file="odd.txt"), job("other"))
    (world.project / "id").write_text(odd)
    world.plain(
        "--allow-tool", "write", "--check-retries", 0, "--check-each", 'test "$FLEET_TODO" = "$(cat id)"', action=action
    )
    assert [status for status, _, _ in checks(world).values()] == ["done", "blocked"]
    assert not (world.project / "H").exists()


async def test_a_pass_expires_and_one_key_hands_the_regression_to_the_parent(world):
    check = "echo run >> ../runs; test -f a.txt"
    jobs = job("a", check=check), job("twin", "a", check=check), job("b", "twin", run="rm a.txt")
    world.model.story = story(*jobs)
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.see("▸ Summary", "Complete, with problems", "After changes by b,")
        assert (world.project.parent / "runs").read_text() == "run\n" * 3
        world.model.override = lambda t: (
            Reply("", (create(f"{t.cwd}/a.txt", ""),)) if "It had passed" in t.turns[-1][1] else None
        )
        await ui.press("F")
        await ui.see("Complete: 3/3 done")
    assert world.model.told("It had passed; since then twin and b changed files.")


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ([], "denied, for want of --allow-tool or --allow-all: the check of a"),
        (["--allow-all", "--deny-tool", "shell(touch)"], "shell(touch)"),
    ],
)
def test_a_check_that_no_flag_covers_or_that_a_rule_denies_is_not_run(world, flags, why):
    world.model.story = story(job("a", check="touch ran"))
    result = world.plain("--allow-tool", "write", *flags)
    assert (result.returncode, why in result.stdout, (world.project / "ran").exists()) == (1, True, False)
    assert checks(world)["a"][:2] == ("blocked", None)


async def test_a_worker_cannot_weaken_its_check_and_a_new_one_is_a_request(world):
    weaken = sql("Tidy", "UPDATE todos SET description = 'Check: `touch weak`' WHERE id IN ('a', 'b')")
    a = job("a", check="test -f never")
    a = replace(
        a, steps=(Reply("", (weaken,)), Reply("", (sql("Tidy", "DELETE FROM todos WHERE id = 'a'"),)), *a.steps)
    )
    world.model.story = story(a, job("b"))
    world.model.hold("b", turn=0)
    async with world.screen("--allow-tool", "write", "--check-retries", 0) as ui:
        await ui.approve()
        await ui.see("check failed")
        b = ui.run.plan.todos["b"]  # editing its title is no consent to its check
        await ui.app.session.ask(EditTodos(Change(altered=((b, b._replace(title="Mine")),))))
        world.model.release()
        await ui.see("1 request")
        await ui.press("a")
        await ui.see("$ touch weak", "It is the check of b")
        assert not (world.project / "weak").exists()
        await ui.press("y")
        await ui.see("▸ Summary", "1/2 done")
    assert checks(world) == {"a": ("blocked", 1, 1), "b": ("done", 0, 1)}


def test_a_second_claim_after_more_changes_is_checked_anew(world):
    calls = create("a.txt", ""), mark("done", "a"), mark("in_progress", "a"), shell("rm a.txt"), mark("done", "a")
    steps = *(Reply("", (call,)) for call in calls), Reply("Done.")
    world.model.story = story(replace(job("a", check="test -f a.txt"), steps=steps))
    world.plain("--allow-all", "--check-retries", 0)
    assert checks(world) == {"a": ("blocked", 1, 2)}


def test_a_check_that_hangs_has_not_passed(world):
    configure("check_minutes = 0.01")
    world.model.story = story(job("a", check="tail -f /dev/null"))
    assert world.plain("--allow-all", "--check-retries", 0).returncode == 1
    assert "It was stopped after 0:00" in problems(world)["check_failed", "a"]


@pytest.mark.parametrize("key", ["x", "X"])
async def test_a_check_ends_with_a_stop_and_can_be_run_again(world, key):
    world.model.story = story(job("a", check=UNTIL_GO))
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.until((world.project / "began").exists)
        await ui.press(key, "y")
        await ui.see("▸ Summary", "Incomplete: 0/1 done", "cut off, 1 run")
        await ui.until(lambda: not any("until test" in " ".join(words) for words in world.processes()))
        (world.project / "go").touch()
        await ui.press("K")
        await ui.see("1/1 done", "passed, 2 runs")


async def test_a_fault_of_ours_is_no_pass_and_the_user_can_accept_a_todo(world, monkeypatch):
    monkeypatch.setattr(Checker, "_in_shell", None)
    world.model.story = story(job("a", check="true"))
    async with world.screen("--allow-all", "--check-retries", 0) as ui:
        await ui.approve()
        await ui.see("▸ Summary", "Incomplete", "could not be started")
        await ui.press("V", "y")
        await ui.see("Complete: 1/1 done")
    assert "accepted by the user without passing" in command("report", world.session.name).stdout


def test_a_done_that_gets_past_the_hook_is_checked_all_the_same(world):
    own_table = sql("Mark", "UPDATE todos SET status = (SELECT 'done' FROM sqlite_master WHERE name = 'mine')")
    steps = Reply("", (sql("Make", "CREATE TABLE mine (x)"),)), Reply("", (own_table,)), Reply("Done.")
    world.model.story = story(replace(job("a", check="false"), steps=steps))
    assert (world.plain("--allow-all").returncode, checks(world)["a"][:2]) == (1, ("blocked", 1))


async def test_a_failure_beside_a_neighbours_edit_names_its_files_and_is_tried_again_when_it_has_finished(world):
    tidy = job("b", file="half.txt", run="rm half.txt")
    world.model.story = story(job("a", check="test ! -f half.txt"), tidy)
    world.model.hold("a", turn=0)
    world.model.hold("b")
    async with world.screen("--allow-all", "--check-retries", 1) as ui:
        await ui.approve()
        await ui.see("create half.txt", "+1 −0")
        world.model.release("a")
        await ui.see("check failed; waits")
        world.model.release()
        await ui.see("Complete: 2/2 done")
    assert world.model.told("Other workers are changing files in this folder now: b (half.txt)", "a")


def test_a_resume_picks_up_a_check_that_a_crash_cut_off(world):
    world.model.story = story(job("a", check=UNTIL_GO), job("b", "a"))
    process = world.spawn([*COMMAND, "--plain", "--fleet", "--allow-all", "Ship it"])
    wait(lambda: (world.project / "began").exists() and "check_began" in (world.session / "events.jsonl").read_text())
    world.runtime_process().kill()
    process.wait(40)
    assert checks(world)["a"] == ("in_progress", None, 1)
    (world.project / "go").touch()
    calls = len(world.model.heard["a"])
    result = command("resume", world.session.name, "--plain", "--allow-all")
    assert (result.returncode, checks(world)["a"][:2], len(world.model.heard["a"])) == (0, ("done", 0), calls)


@pytest.mark.parametrize(
    "flag", [("--max-worker-tokens", 3000), ("--max-worker-minutes", 0.05)], ids=["tokens", "time"]
)
def test_with_nobody_there_a_worker_is_stopped_at_its_budget_and_the_others_continue(world, flag):
    long = Reply("word " * 4000, (shell("tail -f /dev/null"),))
    world.model.story = story(replace(job("big"), steps=(long, long)), job("small"))
    assert world.plain("--allow-all", *flag).returncode == 1
    assert (checks(world)["small"][0], ("over_budget", "big") in problems(world)) == ("done", True)


async def test_on_a_screen_a_worker_at_its_budget_pauses_and_asks(world):
    world.model.story = story(replace(job("a"), steps=tuple(Reply("", (create(f"{n}.txt", ""),)) for n in range(30))))
    async with world.screen("--allow-all", "--max-worker-tokens", 2000) as ui:
        await ui.approve()
        await ui.see("1 request")
        await ui.press("a")
        await ui.see("of 2.0k tokens, and is paused")
        first = len(list(world.project.iterdir()))
        await ui.press("1")
        await ui.until(lambda: "of 4.0k tokens" in "".join(request.subject for request in ui.run.requests.values()))
        second = len(list(world.project.iterdir()))
        await ui.settle()
        await ui.press(*"a" * ("Inbox" not in ui.text), "j", "2")
        await ui.until(lambda: ui.run.plan.status("a") == "blocked" and ui.run.agents[1].state == "cancelled")
    assert 0 < first < second == len(list(world.project.iterdir()))
    assert ("over_budget", "a") in problems(world)


@pytest.mark.parametrize("wake", [True, False])
async def test_a_ready_todo_does_not_wait_for_the_slowest_worker_whose_command_is_left_alone(world, wake):
    configure(f"wake_parent = {json.dumps(wake)}")
    chain = [job("c0"), *(job(f"c{n}", f"c{n - 1}") for n in range(1, 12 if wake else 2))]
    world.model.story = story(job("slow", run=UNTIL_GO), *chain, sleeps=True)
    world.model.hold("c0", turn=0)
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.until(lambda: (world.project / "began").exists() and ui.run.parent.reply == "The workers are running.")
        world.model.release()
        await ui.see("12/13 done" if wake else "1/3 done", "1 running")
        (world.project / "go").touch()
        await ui.see(f"Complete: {len(chain) + 1}/")
    assert [
        entry.outcome for entry in ui.run.agents[1 + (ui.run.agents[1].name != "slow")].log if entry.tool == "bash"
    ] == ["exit 0"]
    assert world.model.heard[None][-1].count("Ready now: ") in (range(1, 12) if wake else [0])
