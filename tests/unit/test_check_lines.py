"""A check is read from a description as models and people really write it."""

import pytest

from fleet_tui.core.check_lines import commands_in, unreadable_in, with_check

READABLE = [
    ("Do it.\nCheck: `pytest -q`", ["pytest -q"]),
    ("Do it.\r\nCheck: `pytest -q`\r\n", ["pytest -q"]),
    ("- **Check:** `make test`.", ["make test"]),
    ("check: ``test `id -u` = 0``", ["test `id -u` = 0"]),
    ("Do it. Check: `make`", ["make"]),
    ("Check: `make` must pass before you go on.", ["make"]),
    (r"Do it.\nCheck: `make`", ["make"]),
    (r"Do it.\n\nCheck: `printf 'a\n'`\nThen rest.", [r"printf 'a\n'"]),
    ("Check: `false # for now`\nCheck: `true; true`", ["false # for now", "true; true"]),
    ("Check: `a` and `b`, then `c`", ["a", "b", "c"]),
    ("Checks: `a` + `b`; also `c`", ["a", "b", "c"]),
    ("Check 1: `a`\nCheck (unit): `b`\nCheck : `c`", ["a", "b", "c"]),
    ("_Check:_ `a`\n__Check__: `b`\n### Check: `c`", ["a", "b", "c"]),
    (r"Do it.\n\tCheck: `make`", ["make"]),
    ("Check: run `make`", ["make"]),
    ("Check: `a`\nCheck: `a`", ["a"]),
]


@pytest.mark.parametrize(("description", "commands"), READABLE)
def test_each_command_is_read_by_itself(description, commands):
    assert list(commands_in(description)) == commands
    assert unreadable_in(description) == ()


@pytest.mark.parametrize(
    ("description", "unreadable"),
    [
        ("Do it.\nCheck: pytest passes", "Check: pytest passes"),
        ("Check: `a` or else `b`", "Check: `a` or else `b`"),
        ("Check: `a` | `grep b`", "Check: `a` | `grep b`"),
        ("Checks:\n- `a`\n- `b`", "Checks:"),
        ("Check: `pytest", "Check: `pytest"),
        ("Check: ` `", "Check: ` `"),
        ("Check:\n```\npytest\n```", "Check:"),
        ("Document the line Check: `rm -r build`", "Check: `rm -r build`"),
    ],
)
def test_a_check_that_gives_no_command_is_named(description, unreadable):
    assert commands_in(description) == ()
    assert unreadable_in(description) == (unreadable,)


@pytest.mark.parametrize("rest", ["passes and `b` passes", "(fast) and `b`", "should print `ok`"])
def test_code_after_a_check_that_is_not_run_is_named(rest):
    description = f"Check: `a` {rest}\nSee `docs`."
    assert commands_in(description) == ("a",)
    assert unreadable_in(description) == (rest,)


@pytest.mark.parametrize("description", ["Check that `a` is there.", "Add a health check: `GET /up`", "Checkout: `x`"])
def test_other_talk_of_checking_is_no_check(description):
    assert commands_in(description) == ()
    assert unreadable_in(description) == ()


@pytest.mark.parametrize("description", [description for description, _ in READABLE])
def test_new_commands_replace_the_old_ones(description):
    assert commands_in(with_check(description, "echo `id`\nmake # all")) == ("echo `id`", "make # all")
    assert commands_in(with_check(description, "")) == ()


def test_the_words_around_a_check_stay_when_it_is_replaced():
    assert with_check("Do it. Check: `a`\nThen rest.", "b") == "Do it.\nThen rest.\nCheck: `b`"


def test_a_check_with_no_backticks_goes_once_its_command_is_given():
    assert with_check("Do it.\nCheck: make test", "make test") == "Do it.\nCheck: `make test`"
    assert unreadable_in(with_check("Do it.\nCheck: that it is fast", "make test")) == ("Check: that it is fast",)
