"""Cutting and wrapping."""

import random

from rich.cells import cell_len

from fleet_tui.core.text import clean, terminal_output
from fleet_tui.ui.rows import Para, cut_start, fit, split, text_of, wrap


def random_span(dice):
    words = ["a", "word ", " ", "請求書", "é", "x" * 30, "🚀", "e\u0301"]
    text = "".join(dice.choices(words, k=dice.randrange(8)))
    return text, dice.choice(["", "bold"])


def test_wrapping_loses_nothing_and_overflows_nowhere():
    for seed in range(500):
        dice = random.Random(seed)
        body = tuple(random_span(dice) for _ in range(4))
        width = dice.randint(4, 40)
        rows = wrap(Para(body, (("- ", ""),)), width)
        assert all(cell_len(text_of(row)) <= width for row in rows), seed
        assert "".join(map(text_of, rows)).replace(" ", "") == "-" + text_of(body).replace(" ", ""), seed
        assert cell_len(text_of(fit(body, width))) == width, seed
        assert sum(cell_len(text_of(half)) for half in split(body, width)) == cell_len(text_of(body)), seed


def test_a_text_that_is_cut_at_its_start_fills_its_cells_and_keeps_its_end():
    assert cut_start("請求書/a.py", 11) == "請求書/a.py"
    assert cut_start("請求書/a.py", 10) == "…求書/a.py"
    assert cut_start("請求書/a.py", 9) == "… 書/a.py"
    assert cut_start("a.py", 1) == "…"
    assert cut_start("a.py", 0) == ""


def test_control_characters_become_pictures():
    assert clean("a\x1b[2J\x07\x9b\u202e\r\nb\tc") == "a␛[2J␇\ufffd\ufffd\nb    c"
    assert terminal_output("\x1b[31mred\x1b[0m\r\n10%\r100%\n") == "red\n100%"
