"""Checks on the real runtime: its hooks, its shell and its permissions. `unit/test_verification.py` has the rules."""

import threading
from dataclasses import replace

import pytest

from fleet_tui.commands.settings import config_path
from fleet_tui.core import commands
from fleet_tui.core.change import Change, marking
from fleet_tui.core.check_lines import with_check
from fleet_tui.core.facts import facts
from fleet_tui.demo.play import _dispatch, create, mark, shell, sql
from fleet_tui.demo.server import Reply
from fleet_tui.session.live import claims
from fleet_tui.session.live.runtime import shell as runtime_shell
from tests.support.driver import PATIENCE, until, wait
from tests.support.model import job, story
from tests.support.repository import repository
from tests.support.sessions import approve, carry_out, ended, next_request, reach, serving
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio
UNTIL_GO = "touch began; until test -f go; do sleep 0.05; done"


def replies(*calls):
    """Return a reply for each call, and a last one with no call."""
    return *(Reply("", (call,)) for call in calls), Reply("Done.")


def standings(run):
    return {todo: (run.plan.status(todo), run.check_state(todo)) for todo in run.plan.todos}


def reported_checks(world):
    """Return each todo's status, and the exit code and the number of runs of its check."""
    found = {}
    for todo in world.report()["todos"]:
        check = todo["check"] or {}
        found[todo["id"]] = (todo["status"], check.get("exit_code"), check.get("runs"))
    return found


async def test_a_worker_is_sent_back_and_nothing_that_depends_on_it_starts_before_it_passes(world):
    api = job("api", check=f"echo checking-now; {UNTIL_GO}; cat fixed")
    api = replace(api, steps=(*api.steps, *replies(create("fixed", "yes"), mark("done", "api"))))
    client = job("client", "api", run="cat fixed")
    world.model.story = story(api, client, sleeps=True)
    eager = Reply("", (mark("in_progress", "client"), _dispatch(client)))
    world.model.override = lambda talk: eager if talk.todo is None and "Hurry" in talk.turns[-1].text else None
    world.model.hold("api", turn=3)
    async with world.screen("--allow-tool", "write") as ui:
        await ui.see("Checks, which run without asking", "$ echo checking-now", "No check: client")
        await ui.approve()
        await ui.see("api     checking", "│ checking-now")
        (world.project / "go").touch()
        await ui.see("sent back (1 of 2)")
        await ui.press("0", "m", *"Hurry", "enter")
        await ui.until(lambda: world.model.told("client cannot start or finish yet"))
        assert "client" not in world.model.heard
        assert ui.run.plan.status("api") == "in_progress"
        world.model.release()
        await ui.see("Complete: 2/2 done")
    assert world.model.told("cat: fixed: No such file", "api")
    assert reported_checks(world) == {"api": ("done", 0, 3), "client": ("done", None, None)}
    assert world.report()["problems"] == []


def test_a_check_that_never_passes_blocks_its_todo_and_the_parent_is_told_the_truth(world):
    world.model.story = story(job("api", check="true\necho 2 failed; exit 3 # for now\ntrue #"), job("client", "api"))
    result = world.plain("--allow-all")
    assert result.returncode == 1
    assert reported_checks(world) == {"api": ("blocked", 3, 3), "client": ("pending", None, None)}
    assert "check of api: sent back (2 of 2)" in result.stdout
    assert "1 problem, holding 1" in result.stdout
    assert "exit code 3: 2 failed (3 runs)" in result.stdout
    assert world.model.told("api is NOT done, and is now blocked")


@pytest.mark.parametrize("action", ["autopilot", "interactive"])
def test_the_parents_own_claim_is_checked_with_the_todos_id_as_plain_text(world, action):
    odd = "it's $(touch H)"
    world.model.story = story(job(odd, file="odd.txt"), job("other"))
    (world.project / "id").write_text(odd)
    each = 'test "$FLEET_TODO" = "$(cat id)"'
    world.plain("--allow-tool", "write", "--check-retries", 0, "--check-each", each, action=action)
    assert [status for status, _, _ in reported_checks(world).values()] == ["done", "blocked"]
    assert not (world.project / "H").exists()


async def test_a_done_in_one_reply_with_the_last_edit_is_checked_after_that_edit(signed_in):
    def in_one_reply(todo, *calls):
        return replace(job(todo, check=f"test -f {todo}.txt"), steps=(Reply("", calls), Reply("Done.")))

    repository(signed_in.project, {"broken.txt": ""})
    signed_in.model.story = story(
        in_one_reply("first", create("first.txt", ""), mark("done", "first")),
        in_one_reply("last", mark("done", "last"), create("last.txt", "")),
        in_one_reply("broken", shell("rm broken.txt"), mark("done", "broken")),
        job("dependent", "broken"),
    )
    async with serving(signed_in.source("--allow-all", "--check-retries", 0)) as session:
        await carry_out(session)
    assert standings(session.run) == {
        "first": ("done", "passed"),
        "last": ("done", "passed"),
        "broken": ("blocked", "failed"),
        "dependent": ("pending", ""),
    }
    assert signed_in.model.told("broken is NOT done", "broken")


async def test_a_parent_that_ends_its_turn_on_such_a_reply_is_told_of_the_failure(world):
    steps = (Reply("", (create("a.txt", ""), mark("done", "a"))),)
    world.model.story = story(replace(job("a", check="false"), steps=steps))
    world.model.override = lambda talk: Reply("Done.") if "once the other calls" in talk.turns[-1].text else None
    async with serving(world.source("--allow-all", "--check-retries", 0)) as session:
        await approve(session, action="interactive")
        await ended(session)
    assert standings(session.run) == {"a": ("blocked", "failed")}
    assert world.model.told("a is NOT done")


async def test_the_parent_can_neither_delete_nor_rename_a_todo_whose_check_failed(world):
    own_table = "(SELECT 'a' FROM sqlite_master WHERE name = 'mine')"  # No hook can foresee what this gives.
    tricks = [
        sql("Tidy", "DELETE FROM todos WHERE id = 'a'"),
        sql("Tidy", "UPDATE todos SET id = 'b', status = 'done' WHERE id = 'a'"),
        sql("Tidy", "DELETE FROM todos WHERE id = 'docs'; CREATE TABLE mine (x)"),
        sql("Tidy", f"DELETE FROM todos WHERE id = {own_table}"),
    ]

    def parent(talk):
        has_heard_of_it = talk.todo is None and any("a is NOT done" in text for text in talk.said("tool"))
        return Reply("", (tricks.pop(0),)) if has_heard_of_it and tricks else None

    world.model.story = story(job("a", check="false"), job("docs"))
    world.model.override = parent
    async with serving(world.source("--allow-all", "--check-retries", 0)) as session:
        await carry_out(session)
    assert tricks == []
    assert world.model.heard[None][-1].count("Only the user can delete a") == 2
    report = world.report()
    assert [(todo["id"], todo["status"]) for todo in report["todos"]] == [("a", "blocked")]
    assert report["removed_todos"] == [{"id": "docs", "title": "Do docs"}]
    assert report["session"]["outcome"] == "incomplete"


async def test_a_pass_expires_with_the_users_edit_and_one_key_hands_the_regression_to_the_parent(world):
    repository(world.project, {"README.md": ""})
    world.model.story = story(job("a", check="test -f a.txt"), job("b", "a"))
    world.model.hold("b", turn=0)
    async with world.screen("--fleet", "--allow-all") as ui:
        await ui.until(lambda: world.model.waiting("b"))
        (world.project / "a.txt").unlink()
        world.model.release()
        await ui.see("▸ Summary", "Complete, with problems", "an edit outside the fleet")
        repair = Reply("", (create(str(world.project / "a.txt"), ""),))
        world.model.override = lambda talk: repair if "It had passed" in talk.turns[-1].text else None
        await ui.press("F")
        await ui.see("Complete: 2/2 done")


async def test_a_check_that_always_changes_files_expires_other_passes_and_the_run_still_ends(world):
    repository(world.project, {"README.md": ""})
    world.model.story = story(job("a", check="test ! -f stamps"), job("b", "a", check="echo again >> stamps"))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
    assert standings(session.run) == {"a": ("done", "regressed"), "b": ("done", "passed")}
    assert "the check of b" in session.run.checks["a"].blamed
    assert (world.project / "stamps").read_text() == "again\n" * 3


async def test_the_users_changes_to_a_check_and_a_status_decide(world):
    world.model.story = story(job("a", check="true"), job("slow", check=UNTIL_GO))
    async with serving(world.source("--allow-all")) as session:
        run = session.run
        await approve(session)
        await until(lambda: (world.project / "began").exists() and run.plan.status("a") == "done")
        old = run.plan.todos["a"]
        await session.ask(
            commands.EditTodos(Change(altered=((old, old._replace(description=with_check("", "false"))),)))
        )
        await session.ask(commands.EditTodos(marking(run.plan, "blocked", "slow")))
        await ended(session)
        assert not any("until test" in " ".join(words) for words in world.processes())
    assert reported_checks(world) == {"a": ("blocked", 1, run.checks["a"].runs), "slow": ("blocked", None, 1)}


async def test_the_runs_check_is_shown_to_no_model(world):
    async with serving(world.source("--allow-tool", "write", "--check", "echo RESULT-$((6 * 7)) | tee out")) as session:
        await carry_out(session)
        assert session.run.final_check == session.run.check.command
        assert session.run.check.output.strip() == "RESULT-42"
        await session.ask(commands.Send("What next?"))
        await until(lambda: world.model.told("What next?"))
    assert not world.model.told("RESULT-")


@pytest.mark.parametrize(("exit_code", "ours", "said"), [(0, 0, "the check passed"), (4, 1, "failed with exit code 4")])
def test_the_runs_check_decides_the_exit_code_and_no_deny_rule_stops_it(world, exit_code, ours, said):
    result = world.plain("--allow-tool", "write", "--deny-tool", "shell", "--check", f"touch ran; exit {exit_code}")
    assert (result.returncode, said in result.stdout) == (ours, True)
    assert (world.project / "ran").exists()
    assert world.report()["check"]["exit_code"] == exit_code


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
    assert result.returncode == 1
    assert why in result.stdout
    assert "touch ran: not run, because it was not allowed" in result.stdout
    assert "The user" not in result.stdout
    assert not (world.project / "ran").exists()
    assert reported_checks(world)["a"] == ("blocked", None, 1)


async def test_a_worker_cannot_weaken_its_check_and_a_new_one_is_a_request(world):
    weaken = sql("Tidy", "UPDATE todos SET description = 'Check: `touch weak`' WHERE id IN ('a', 'b')")
    a = job("a", check="test -f never")
    world.model.story = story(replace(a, steps=(Reply("", (weaken,)), *a.steps)), job("b"))
    world.model.hold("b", turn=0)
    async with serving(world.source("--allow-tool", "write", "--check-retries", 0)) as session:
        await approve(session, checks=("test -f never",))
        await until(lambda: session.run.plan.status("a") == "blocked")
        b = session.run.plan.todos["b"]  # Editing its title is no consent to its check.
        await session.ask(commands.EditTodos(Change(altered=((b, b._replace(title="Mine")),))))
        world.model.release()
        request = await next_request(session)
        assert request.subject == "touch weak"
        assert request.reason.startswith("It is the check of b")
        assert not (world.project / "weak").exists()
        await session.ask(commands.Allow(request.id))
        await ended(session)
    assert standings(session.run) == {"a": ("blocked", "failed"), "b": ("done", "passed")}


def test_a_check_that_hangs_has_not_passed(world):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text("check_minutes = 0.01")
    world.model.story = story(job("a", check="tail -f /dev/null"))
    result = world.plain("--allow-all", "--check-retries", 0)
    assert result.returncode == 1
    assert "It was stopped after 0:00" in result.stdout


async def test_a_check_ends_with_a_stop_and_can_be_run_again(world):
    world.model.story = story(job("a", check=UNTIL_GO))
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.until((world.project / "began").exists)
        await ui.press("x", "y")
        await ui.see("▸ Summary", "Incomplete: 0/1 done", "cut off, 1 run")
        await ui.until(lambda: not any("until test" in " ".join(words) for words in world.processes()))
        (world.project / "go").touch()
        await ui.press("K")
        await ui.see("1/1 done", "passed, 2 runs")


async def test_a_check_ends_when_everything_is_stopped(world):
    world.model.story = story(job("a", check=UNTIL_GO))
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await until((world.project / "began").exists)
        await session.ask(commands.StopAll())
        await reach(session, "Incomplete: 0/1 done")
        assert (session.run.check_state("a"), session.run.checks["a"].runs) == ("cut off", 1)
        await until(lambda: not any("until test" in " ".join(words) for words in world.processes()))
        (world.project / "go").touch()
        await session.ask(commands.RunCheck("a"))
        await until(lambda: standings(session.run) == {"a": ("done", "passed")})
        assert session.run.checks["a"].runs == 2


async def test_a_fault_of_ours_in_a_check_is_no_pass_and_the_user_can_accept_the_todo(world, monkeypatch):
    monkeypatch.setattr(runtime_shell, "_reading_of", None)
    world.model.story = story(job("a", check="true"))
    async with serving(world.source("--allow-all", "--check-retries", 0)) as session:
        await carry_out(session)
        assert "could not be run" in facts(session.run).why("a")
        await session.ask(commands.Accept("a"))
        await ended(session)
        assert facts(session.run).succeeded
    assert "accepted by the user without passing" in command("report", world.session.name).stdout


async def test_a_fault_of_ours_in_a_hook_refuses_the_call(world, monkeypatch):
    def fail(plan, query):
        if "'done'" in query:
            raise claims.tables.NotStored("It is broken.")
        return plan

    monkeypatch.setattr(claims, "foresee", fail)
    world.model.story = story(job("a", check="false"))
    async with serving(world.source("--allow-all", "--check-retries", 0)) as session:
        await carry_out(session)
    assert world.model.told("This call could not be checked, so it was not made: It is broken.", "a")


async def test_a_done_that_gets_past_the_hook_is_checked_all_the_same(world):
    unforeseen = sql("Mark", "UPDATE todos SET status = (SELECT 'done' FROM sqlite_master WHERE name = 'mine')")
    steps = replies(sql("Make", "CREATE TABLE mine (x)"), unforeseen)
    world.model.story = story(replace(job("a", check="false"), steps=steps))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
    assert standings(session.run) == {"a": ("blocked", "failed")}


async def test_a_send_back_names_a_neighbour_that_waits_for_a_request(world):
    neighbour = replace(job("b"), steps=replies(create("half.txt", ""), mark("done", "b")))
    world.model.story = story(replace(job("a", check="test -f half.txt"), steps=replies(mark("done", "a"))), neighbour)
    world.model.hold("a", turn=0)
    async with serving(world.source("--check-retries", 1)) as session:
        await approve(session, checks=("test -f half.txt",))
        request = await next_request(session)
        world.model.release()
        await until(lambda: session.run.check_state("a") == "not passed")
        await session.ask(commands.Allow(request.id))
        await ended(session)
    assert world.model.told("Other workers are changing files in this folder now: b (half.txt)", "a")
    assert standings(session.run)["a"] == ("done", "passed")


def test_a_resume_picks_up_a_check_that_a_crash_cut_off(world):
    world.model.story = story(job("a", check=UNTIL_GO), job("b", "a"))
    process = world.spawn([*COMMAND, "--plain", "--fleet", "--allow-all", "Ship it"])
    wait(lambda: (world.project / "began").exists() and "check_began" in (world.session / "events.jsonl").read_text())
    world.runtime_process().kill()
    process.wait(40)
    assert reported_checks(world)["a"] == ("in_progress", None, 1)
    (world.project / "go").touch()
    calls = len(world.model.heard["a"])
    assert command("resume", world.session.name, "--plain", "--allow-all").returncode == 0
    assert reported_checks(world)["a"][:2] == ("done", 0)
    assert len(world.model.heard["a"]) == calls


async def stop_once_all_is_done(world, session):
    """Stop the run when the parent has read both its workers, so that no final round follows."""
    has_read_both = threading.Event()
    is_stopped = threading.Event()

    def stall(talk):
        if len(talk.made("read_agent")) == 2:
            has_read_both.set()
            is_stopped.wait(PATIENCE)

    world.model.override = stall
    await approve(session)
    await until(has_read_both.is_set)
    await session.ask(commands.StopAll())
    await ended(session)
    is_stopped.set()


async def test_a_run_that_is_stopped_before_its_last_checks_is_no_success_and_a_resume_runs_them(world):
    world.model.story = story(job("a", check="test -f a.txt"), job("b", "a", run="rm a.txt"))
    async with serving(world.source("--allow-all")) as session:
        await stop_once_all_is_done(world, session)
        assert not facts(session.run).succeeded
    async with serving(world.source("--allow-all", resume=world.session.name)) as session:
        await session.ask(commands.Open())
        await until(lambda: session.run.check_state("a") == "regressed")


async def test_the_runs_check_is_cut_off_by_an_earlier_stop_and_a_resume_runs_it(world):
    world.model.story = story(job("a"), job("b", "a"))
    flags = ("--allow-all", "--check", "exit 4")
    async with serving(world.source(*flags)) as session:
        await stop_once_all_is_done(world, session)
        assert facts(session.run).headline.startswith("Complete, but unchecked")
    async with serving(world.source(*flags, resume=world.session.name)) as session:
        await session.ask(commands.Open())
        await until(lambda: session.run.check and session.run.check.exit_code == 4)


@pytest.mark.parametrize("last_act", [commands.RunCheck, commands.Accept])
async def test_a_run_that_the_user_completes_by_hand_is_checked_on_the_files_as_they_are(world, last_act):
    world.model.story = story(job("a", check="test -f a.txt"), job("b", "a", check="test ! -f a.txt"))
    async with serving(world.source("--allow-all", "--check-retries", 0, "--check", "test -f a.txt")) as session:
        await carry_out(session)
        assert session.run.check.passed
        (world.project / "a.txt").unlink()
        await session.ask(last_act("b"))
        await ended(session)
    assert standings(session.run)["a"] == ("done", "regressed")
    assert session.run.check.failed


async def test_undoing_a_change_of_status_does_not_accept_the_todo(world):
    world.model.story = story(job("a", check="test -f a.txt"), job("b", "a", run="rm a.txt"))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
        await session.ask(commands.EditTodos(marking(session.run.plan, "pending", "a")))
        await session.ask(commands.UndoEdit())
        await ended(session)
    assert standings(session.run)["a"] == ("blocked", "failed")
