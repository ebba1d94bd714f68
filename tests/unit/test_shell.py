"""A shell command is read rightly, even when its quotes do not pair up."""

import pytest

from fleet_tui.core.shell import MOST_READ, Verification, git_effect, leaves_children, purpose


@pytest.mark.parametrize(
    "command",
    [
        "ls # don't keep it\nrm x",
        "# don't keep it\nrm x\n# it's gone\nls",
        "echo it's; rm x",
        'echo "half; rm x',
        "echo 'a # b'; rm x",
        "echo a#b; rm x",
        "rm x\\",
    ],
)
def test_a_stray_quote_or_hash_hides_no_command(command):
    assert not purpose(command).only_looks
    assert purpose(command).may_change


@pytest.mark.parametrize(
    ("looking", "writing"),
    [
        ("sed -En 1p a", "sed -Ei s/x/y/ a"),
        ("sort -rn a", "sort -ro a a"),
        ("awk '{print $1}' a", "awk -i inplace '{print $1}' a"),
        ("uniq -f 1 a", "uniq a b"),
        ("xxd -l 16 a", "xxd -r a b"),
        ("find . -name a", "find . -execdir touch b +"),
        ("fd -H a", "fd a -x touch"),
        ("git diff --stat", "git diff --output=a"),
        ("command -v rm", "command rm a"),
    ],
)
def test_a_program_that_usually_looks_can_be_told_to_write(looking, writing):
    assert (purpose(looking).only_looks, purpose(looking).may_change) == (True, False)
    assert (purpose(writing).only_looks, purpose(writing).may_change) == (False, True)


@pytest.mark.parametrize("command", ["make &", "(make; touch a) > /dev/null 2>&1 &", "(make &)", "setsid make"])
def test_a_command_can_leave_children(command):
    assert leaves_children(command)
    assert not leaves_children("make && echo 'a & b' &> log 2>&1")


def test_a_comment_is_no_part_of_a_verification():
    found = purpose("# it's slow\npytest  # all of them; don't skip")
    assert found.verifications == (Verification("pytest", frozenset()),)
    assert not found.may_change


def test_a_pipe_after_a_stray_quote_hides_the_exit_code():
    assert purpose("pytest -k it's 2>&1|tail").hides_exit


def test_a_wipe_after_a_stray_quote_is_known():
    assert git_effect("echo it's over\ngit reset --hard").wipes


def test_a_quotation_that_is_too_long_to_read_whole_holds_no_commands():
    sentence = "Run make && pytest first. "
    message = sentence * MOST_READ
    assert purpose(f'git commit -m "{message}"').verifications == ()
