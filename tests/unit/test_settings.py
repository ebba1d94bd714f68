"""Flags, the environment and the config file."""

import pytest

from fleet_tui.cli import main, parser
from fleet_tui.commands import settings
from fleet_tui.core.errors import BadInput
from fleet_tui.session.live.runtime.trust import executable_config
from fleet_tui.session.options import provider, rules
from fleet_tui.ui.keys import Keymap

FULL = """theme = "light"
ascii = true
model = "from-file"
plugin_dirs = ["plugins/café"]
notifications = "terminal"

[keys]
inbox = "i"
quit = ["Q", "ctrl+d"]
"""


def load(text, *flags, encoding="utf-8", newline="\n"):
    settings.config_path().parent.mkdir(parents=True, exist_ok=True)
    settings.config_path().write_text(text, encoding, newline=newline)
    return settings.load(parser().parse_args(["run", *flags]))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_config_of_the_first_release_opens_whole_however_it_was_saved(encoding, newline):
    chosen = load(FULL, encoding=encoding, newline=newline)
    assert chosen.look[:4] == ("light", True, "terminal", {"inbox": ("i",), "quit": ("Q", "ctrl+d")})
    assert chosen.model == "from-file"
    assert chosen.plugin_dirs == (str(settings.config_path().parent / "plugins" / "café"),)


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    monkeypatch.setenv("COPILOT_MODEL", "from-env")
    monkeypatch.setenv("FLEET_TUI_THEME", "nord")
    monkeypatch.setenv("FLEET_TUI_ASCII", "0")
    chosen = load(FULL)
    assert chosen.model == "from-env"
    assert chosen.look.theme == "nord"
    assert chosen.look.ascii is False
    chosen = load(FULL, "--model", "from-flag", "--theme", "dark", "--ascii")
    assert chosen.model == "from-flag"
    assert chosen.look.theme == "dark"
    assert chosen.look.ascii is True


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('them = "dark"', "no key them. The nearest is theme"),
        ("allow_all = true", "no key allow_all"),
        ('theme = "drak"', "no theme drak. The nearest is dark"),
        ('ascii = "yes"', "ascii must be true or false"),
        ('notifications = "loud"', 'one of "bell", "terminal", "off"'),
        ('[keys]\ninbx = "i"', "keys.inbx. The nearest is keys.inbox"),
        ('[keys]\ninbox = "Ctrl-I"', "keys.inbox: 'Ctrl-I' is not a key"),
        ("[keys]\ninbox = 1", "keys.inbox is wrong"),
        ("theme = dark", "line 1"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_nearest_right_one(text, error):
    with pytest.raises(BadInput, match=f"config.toml: .*{error}"):
        load(text)


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--plain", "goal"], "needs --approve"),
        (["--approve", "autopilot", "goal"], "goes with --plain"),
        (["-C", "nowhere", "goal"], "nowhere is not a folder"),
        (["--plugin-dir", "nowhere", "goal"], "does not exist"),
        (["-C", "~nobody-at-all", "goal"], "is not a folder"),
        (["--plugin-dir", ".", "goal"], "has no plugin.json"),
        (["--allow-tool", "shell(git", "goal"], "not a tool pattern"),
        (["--connect", "host", "goal"], "HOST:PORT"),
        (["--goal-file", "nowhere"], "cannot be read"),
        (["goal"], "no terminal"),
        (["resume", "nope"], "no session"),
    ],
)
def test_a_wrong_call_is_told_before_anything_starts(flags, error, capsys, monkeypatch, home):
    monkeypatch.chdir(home)
    assert main(flags) == 2
    assert error in capsys.readouterr().err
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    "flags", [["--max-ai-credits", "29"], ["--max-ai-credits", "nan"], ["--max-workers", "0"], ["--allow"]]
)
def test_a_wrong_flag_exits_2(flags):
    with pytest.raises(SystemExit, match="2"):
        main(flags)


def test_a_key_that_the_user_takes_is_given_up_by_its_default_action():
    keymap = Keymap({"zoom": ("enter", "esc")})
    assert keymap.shown("zoom", every=True) == "enter, esc"
    assert keymap.shown("submit", every=True) == "enter"
    assert keymap.shown("open", every=True) == ":open"
    assert keymap.shown("back", every=True) == ":back"


def test_completion_knows_the_flags(capsys):
    assert main(["completion", "bash"]) == 0
    assert "--allow-tool" in capsys.readouterr().out


def test_patterns_are_taken_apart_for_the_runtime():
    assert rules(["write, shell(git:*)", "shell(echo a,b)"]) == (
        ("write", None),
        ("shell", "git:*"),
        ("shell", "echo a,b"),
    )


def test_the_provider_comes_from_copilots_variables():
    env = {
        "COPILOT_PROVIDER_BASE_URL": "u",
        "COPILOT_PROVIDER_TYPE": "azure",
        "COPILOT_PROVIDER_AZURE_API_VERSION": "v",
        "COPILOT_PROVIDER_HEADERS": "A: b:c\\nD: e",
        "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "9",
    }
    assert provider(env) == {
        "type": "azure",
        "base_url": "u",
        "azure": {"api_version": "v"},
        "headers": {"A": "b:c", "D": "e"},
        "max_prompt_tokens": 9,
    }
    assert provider({"COPILOT_PROVIDER_TYPE": "azure"}) is None


def test_trust_is_asked_only_for_files_that_run_something_up_to_the_repositorys_root(tmp_path):
    files = {
        ".git/HEAD": "",
        ".github/hooks/a.json": "{}",
        ".github/agents/calm.md": "---\ndescription: x\n---\nMind the hooks.",
        ".github/agents/busy.md": "---\nmcp-servers: {}\n---\n",
        ".claude/settings.json": '{"theme": "dark"}',
        "app/.claude/settings.local.json": '{"hooks": {}}',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert executable_config(tmp_path / "app") == [
        ".github/agents/busy.md",
        ".github/hooks/a.json",
        "app/.claude/settings.local.json",
    ]
