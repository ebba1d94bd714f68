"""The commands that need the runtime, run as a user or a CI job runs them."""

import shutil

import anyio
import pytest

from fleet_tui.core.errors import RuntimeFault
from fleet_tui.demo.server import Call, Reply
from fleet_tui.session import runtime
from tests.support.model import TROUBLE, job, story
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, command


def test_the_demo_completes_says_that_it_is_scripted_and_touches_nothing_of_the_users(world, monkeypatch):
    monkeypatch.setenv("COPILOT_PROVIDER_API_KEY", "the-users-own-key")
    result = command("demo", "--plain", "--approve", "autopilot_fleet", "--commit", "tally-report")
    assert result.returncode == 0
    assert "the model is scripted" in result.stdout
    assert "Complete: 12/12 done, the check passed" in result.stdout
    assert "The branch tally-report has 12 commits" in result.stdout
    for told in ("sent back (1 of 2)", "paused: rate limit", "the pause is over"):
        assert told in result.stdout
    assert "git push" not in result.stdout
    assert "now deleted, with any branch in it" in result.stderr
    assert (list(world.project.iterdir()), world.home.exists(), dict(world.model.heard)) == ([], False, {})


def test_plain_tells_each_change_then_the_summary_and_exits_1_for_work_not_done(world):
    world.model.story = TROUBLE
    result = world.plain("--allow-all")
    assert result.returncode == 1
    changes, _, summary = result.stdout.partition("\n\n")
    assert {"todo labels: done", "todo staging: blocked", "worker invoices: completed"} < set(changes.split("\n"))
    assert "staging (blocked): The credentials are missing." in summary
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("action", "flags", "code", "said"),
    [
        ("exit_only", [], 0, "The plan is saved at"),
        ("interactive", ["--allow-all"], 0, "Complete: 1/1 done"),
        ("autopilot", ["--allow-all"], 0, "0 workers"),
    ],
)
def test_plain_exit_codes(world, action, flags, code, said):
    result = world.plain(*flags, action=action)
    assert (result.returncode, said in result.stdout) == (code, True)


def test_plain_exits_3_when_the_provider_fails_or_the_runtime_is_none(world, tmp_path):
    world.model.override = lambda talk: Reply("no such model", status=400)
    failed = world.plain()
    assert (failed.returncode, "no such model" in failed.stderr) == (3, True)
    for wrong in (tmp_path / "missing", shutil.which("false")):
        assert world.plain("--runtime", wrong).returncode == 3


def test_plain_takes_its_goal_from_a_pipe_and_leaves_no_question_hanging(world):
    world.model.story = story(job("one"), opening=(Reply("", (Call("ask_user", {"question": "Which?"}),)),))
    result = command("--plain", "--approve", "exit_only", given="Línea one\r\nline two\n")
    assert (result.returncode, "parent asked: Which?" in result.stdout) == (0, True)
    assert world.model.told("Línea one\nline two")


def test_the_screen_takes_its_goal_from_a_pipe_and_its_keys_from_the_terminal(world):
    with Terminal(world, ["/bin/sh", "-c", 'echo "Piped goal" | "$@"', "sh", *COMMAND, "--allow-all"]) as terminal:
        terminal.see("How to continue")
        assert "\x07" in terminal.shown().replace("fleet-tui\x07", "")
        terminal.send("\r")
        terminal.see("\x1b]2;1/1 · complete")
        terminal.send("q")
        assert terminal.process.wait(40) == 0
    assert world.model.told("Piped goal")


def test_doctor_names_what_is_wrong_and_how_to_mend_it(world, monkeypatch):
    healthy = command("doctor")
    assert (healthy.returncode, runtime.RUNTIME_VERSION in healthy.stdout, "FAIL" in healthy.stdout) == (0, True, False)
    monkeypatch.delenv("COPILOT_PROVIDER_BASE_URL")
    ill = command("doctor")
    assert (ill.returncode, "copilot login" in ill.stdout) == (3, True)


def fake_npm(folder, body):
    npm = folder / "npm"
    npm.write_text(
        f'#!/bin/sh\nd="$3/node_modules/@github/copilot-any"; /bin/mkdir -p "$d"; echo x > "$d/copilot"\n{body}\n'
    )
    npm.chmod(0o755)
    return {"PATH": str(folder)}


def test_a_fetch_that_fails_or_is_interrupted_leaves_nothing_and_a_whole_one_is_kept(tmp_path):
    with pytest.raises(RuntimeFault, match="disk full"):
        anyio.run(runtime.obtain, "", fake_npm(tmp_path, "echo disk full >&2; exit 1"), print)

    async def interrupted():
        with anyio.CancelScope() as scope:
            half_done = lambda _: any(runtime.cache_folder().parent.rglob("copilot")) and scope.cancel()  # noqa: E731
            await runtime.obtain("", fake_npm(tmp_path, "exec /bin/sleep 60"), half_done)

    anyio.run(interrupted)
    assert list(runtime.cache_folder().parent.iterdir()) == []
    fetched = anyio.run(runtime.obtain, "", fake_npm(tmp_path, ""), print)
    assert fetched.named == runtime.installed("")
    assert anyio.run(runtime.obtain, "", fake_npm(tmp_path, "exit 1"), print) == fetched


def test_a_fetch_whose_program_ends_at_once_still_names_the_cause(tmp_path, monkeypatch):
    opened = anyio.open_process

    async def slow_to_return(*words, **more):
        process = await opened(*words, **more)
        await process.wait()
        return process

    monkeypatch.setitem(anyio.run_process.__globals__, "open_process", slow_to_return)
    with pytest.raises(RuntimeFault, match="disk full"):
        anyio.run(runtime.obtain, "", fake_npm(tmp_path, "echo disk full >&2; exit 1"), print)


def test_without_npm_the_sdks_own_download_is_tried(monkeypatch):
    with pytest.raises(RuntimeFault, match="automatic downloads are disabled"):
        anyio.run(runtime.obtain, "", {"PATH": "", "COPILOT_SKIP_CLI_DOWNLOAD": "1"}, print)
