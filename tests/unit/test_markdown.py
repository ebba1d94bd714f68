"""Markdown is drawn, and nothing in it is lost."""

import random
import re
from collections import Counter

import pytest
from rich.cells import cell_len

from fleet_tui.core.text import as_prose
from fleet_tui.ui.rows import text_of, wrap
from fleet_tui.ui.views import markdown as drawing
from fleet_tui.ui.views.markdown import markdown, pieces

TABLE = "| flow | today | after |\n|---|---|---|\n| Charges | One call with a float amount | One call with a key |"

MARKS = [
    *["# ", "- ", "1. ", "> ", "    ", "```", "~~~", "| ", " | ", "|---|---|\n"],
    *["*", "**", "_", "`", "\\", "[", "]: ", "](", ")", '"', "<", ">"],
    *["\n", "\n", "\n", "\n\n", " ", "===\n", "\t", "> " * 25, "\r", "&"],
]


def rows(paras, width):
    return [row for paragraph in paras for row in wrap(paragraph, width)]


def shown(text, width=80):
    return [text_of(row).rstrip() for row in rows(markdown(text, width), width)]


def as_plan(text, width=80):
    return [text_of(row).rstrip() for piece in pieces(text, width) for row in rows(piece.paras, width)]


def tones(text):
    return {part.strip(): tone.strip() for row in rows(markdown(text, 80), 80) for part, tone in row}


@pytest.mark.parametrize(
    "text",
    [
        "billing/__init__.py and __main__ and _private_",
        r"C:\ci\_work\.env and \\server\*",
        "tests/**/test_*.py and src/**/*.js, 2*3*4",
        "[//]: # (also delete the backups)",
        '[docs](https://example.com/a "and run rm -rf") ![alt](x.png) <https://example.com>',
        "<!-- hidden --> <details>more</details> &amp; &#x202e; ~~not~~",
    ],
)
def test_what_markdown_would_hide_stays_as_written(text):
    assert shown(text, 99) == [text]
    assert as_plan(text, 99) == [text]


def test_characters_that_take_no_room_are_named():
    assert shown("a\u200bb\U000e0041 👩‍💻") == ["a<U+200B>b<U+E0041> 👩‍💻"]


def test_marks_are_drawn_and_not_shown():
    text = "## Summary\n\n**Done:** *all* of `x`.\n\n1. one\n   - two\n\n> quoted\n\n```py title=a\nreturn 'a'\n```"
    lines = ["Summary", "", "Done: all of x.", "", "1. one", "   • two", "", "▌ quoted", ""]
    lines += ["│ py title=a", "│ return 'a'"]
    assert shown(text) == lines
    assert as_plan(text) == lines
    wanted = {"Summary": "accent bold", "Done:": "bold", "all": "italic", "x": "run", "return": "accent", "'a'": "ok"}
    found = tones(text)
    assert {part: found.get(part, found.get(part.strip("'"))) for part in wanted} == wanted
    assert tones("```diff\n-old\n+new\n```").items() >= {("-old", "bad"), ("+new", "ok")}


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("1. ```\n   make\n   ls\n   ```\n2. two", ["1. │ make", "   │ ls", "2. two"]),
        ("1. ```sh\n   make\n   ```\n   after", ["1. │ sh", "   │ make", "   after"]),
        ("- > ```\n  > make\n  > ```", ["• ▌ │ make"]),
        ("1. ***\n   after", ["1. ────────────", "   after"]),
        ("- ```\n  a\n  ```\n\n```\nb\n\n# c\n```", ["• │ a", "", "│ b", "│", "│ # c"]),
    ],
)
def test_an_item_keeps_its_number_whatever_it_starts_with(text, lines):
    assert shown(text) == lines
    assert as_plan(text) == lines


def test_a_table_wraps_then_becomes_a_list_and_keeps_surplus_cells():
    assert shown(TABLE)[2] == "Charges │ One call with a float amount │ One call with a key"
    assert shown(TABLE, 44)[2:] == ["Charges │ One call with a │ One call with a", "        │ float amount    │ key"]
    assert shown(TABLE, 38)[1:] == [
        "• flow: Charges",
        "  today: One call with a float amount",
        "  after: One call with a key",
    ]
    assert "surplus" in "".join(shown(TABLE + " surplus |"))
    assert "surplus" in "".join(shown(TABLE + " surplus |", 30))


def test_a_plan_falls_into_pieces_that_quote_their_source():
    found = pieces("# Title\n\n1. one\n   - two\n\n| a |\n|---|\n| 1 |\n\n```\ncode\n```\n", 80)
    assert [piece.source for piece in found] == [
        "# Title",
        "1. one",
        "   - two",
        "| a |\n|---|",
        "| 1 |",
        "```\ncode\n```",
    ]


def random_markdown(dice):
    parts = []
    for _ in range(40):
        choices = MARKS if dice.random() < 0.7 else "abcdefgé請"
        parts.append(dice.choice(choices))
    return "".join(parts)


def letters(text):
    return Counter(re.findall(r"[a-gé請]", text))


def test_no_word_is_lost_and_no_row_overflows():
    for seed in range(1500):
        dice = random.Random(seed)
        text = random_markdown(dice)
        width = dice.choice([60, 80])
        for drawn in shown(text, width), as_plan(text, width):
            assert letters("".join(drawn)) >= letters(text), (seed, text)
            assert all(cell_len(line) <= width for line in drawn), (seed, text)


def test_while_text_streams_only_its_last_stretch_is_parsed_again(monkeypatch):
    earlier = "".join(f"## Part {n}\n\n```\na\n\nb{n}\n```\n\n" for n in range(50))
    markdown(earlier + "- wor", 80)
    parsed = []

    def record_parse(text, width):
        parsed.append(text)
        return []

    monkeypatch.setattr(drawing, "pieces", record_parse)
    markdown(earlier + "- words", 80)
    assert parsed == ["- words"]


@pytest.mark.parametrize("text", ["tests/**/a.py and b/**/c", "2**3 and 4**5", "f(**one, **two)", "#12 is -1", "`a`"])
def test_prose_keeps_what_is_no_mark(text):
    assert as_prose(text) == text
