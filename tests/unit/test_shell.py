"""A shell command is read rightly, even when its quotes do not pair up."""

import pytest

from fleet_tui.core.shell import MOST_READ, Verification, git_effect, purpose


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
