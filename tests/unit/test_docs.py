"""The docs say what the product does."""

import json
import re
import shlex
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

from fleet_tui.cli import COMMANDS, parser
from fleet_tui.commands.config import Config, read
from fleet_tui.core import notes
from fleet_tui.core.problems import REMEDIES
from fleet_tui.output.report import as_json
from fleet_tui.output.typed_commands import TYPED_COMMANDS
from fleet_tui.session.runtime import RUNTIME_VERSION
from fleet_tui.ui.keys import KEYS, Keymap
from tests.support.record import troubled

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path: path.read_text(encoding="utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def page(name):
    return PAGES[ROOT / "docs" / f"{name}.md"]


def test_the_table_of_keys_is_the_declared_one():
    declared = [(Keymap({}).shown(name, every=True), name, key.help) for name, key in KEYS.items()]
    assert re.findall(r"^\| `(.+)` \| `(\w+)` \| (.+) \|$", page("keys"), re.MULTILINE) == declared


def test_every_key_that_a_page_names_is_bound():
    bound = {key for binding in KEYS.values() for key in binding.keys.split()}
    named = {key for text in PAGES.values() for key in re.findall(r"`([!-_a-~]|ctrl\+\w)`", text)}
    assert named - {"@"} <= bound  # That one is typed in the prompt.


def test_the_table_of_flags_is_the_parsers():
    commands = parser()._subparsers._group_actions[0].choices
    commands_taking = {}
    for name, command in commands.items():
        for flag in set(command._option_string_actions) - {"-h", "--help"}:
            commands_taking.setdefault(flag, []).append(name)
    rows = re.findall(r"^\| `(-[\w-]+)[^`]*` \| ([\w, ]+) \|", page("commands"), re.MULTILINE)
    assert {flag: names.split(", ") for flag, names in rows} == commands_taking


def test_the_table_of_typed_commands_is_the_declared_one():
    declared = [(f"{name} {one.arguments}".rstrip(), one.meaning) for name, one in TYPED_COMMANDS.items()]
    assert re.findall(r"^\| `(/.+)` \| (.+) \|$", page("commands"), re.MULTILINE) == declared


def test_every_example_call_parses():
    blocks = [block for text in PAGES.values() for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)]
    calls = re.findall(r"^(?:.*uv run | *)fleet-tui (.*)", "".join(blocks) + parser().epilog, re.MULTILINE)
    assert len(calls) > 12
    for call in calls:
        words = shlex.split(call.partition(" < ")[0], comments=True)
        if words[0] not in COMMANDS:
            words.insert(0, "run")
        assert parser().parse_args(words).command


def test_the_example_config_loads_and_has_every_key(tmp_path):
    example = re.search(r"```toml\n(.*?)```", page("config"), re.DOTALL)[1]
    (tmp_path / "config.toml").write_text(example)
    assert read(tmp_path / "config.toml").look.keys["inbox"] == ("o",)
    assert re.findall(r"^\| `(\w+)` \|", page("config"), re.MULTILINE) == list(Config.model_fields)


def test_every_report_key_and_problem_kind_is_described():
    report = json.loads(as_json(troubled().run()))
    keys = {*report, *report["session"]}
    for part in ("todos", "workers", "problems"):
        keys.update(report[part][0])
    assert [key for key in keys if f"`{key}`" not in page("report")] == []
    assert [kind for kind in REMEDIES if f"`{kind}`" not in page("problems")] == []


def test_the_table_of_notes_is_what_is_stored():
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|", page("session-folder"), re.MULTILINE)
    stored = {name: [field.name for field in fields(kind)] for name, kind in notes.KINDS.items()}
    stored |= {notes.CHECK_TOPIC: [], notes.CHANGES_TOPIC: []}
    assert {notes.PREFIX + name: re.findall(r"\w+", listed) for name, listed in rows} == stored


def anchors_in(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_lead_to_a_file_and_a_heading():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), (path.name, file)
            if anchor:
                assert anchor in anchors_in(PAGES.get(target, ""))


def test_versions_are_the_pinned_ones():
    for text in PAGES.values():
        assert set(re.findall(r"\b1\.0\.\d+", text)) <= {RUNTIME_VERSION, version("github-copilot-sdk")}
