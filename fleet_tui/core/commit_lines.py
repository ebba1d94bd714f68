"""Reads the commit message that an agent proposes in a reply."""

import re

from fleet_tui.core.text import clean, joined, one_line

LONGEST_PROPOSED_SUBJECT = 200
LONGEST_BODY = 4000
_PROPOSAL = re.compile(r"^[ \t>*_`-]*Commit[*_]*:[*_]*[ \t]*(\S.*)$", re.MULTILINE)
_NO_PART_OF_A_BODY = re.compile(r"^(?:```.*|Co-authored-by: Copilot\b.*)$\n?", re.MULTILINE | re.IGNORECASE)


def proposed_in(reply: str) -> str:
    """Return the message that a worker's reply proposes in a `Commit:` line and the lines after it, or nothing."""
    proposals = list(_PROPOSAL.finditer(reply))
    if not proposals:
        return ""
    last = proposals[-1]
    subject = last[1].strip()
    for mark in ("**", "`", '"'):
        if last[0].strip().count(mark) <= 2 and subject.endswith(mark) and last[0].strip(" \t>-").startswith(mark):
            subject = subject.removesuffix(mark)
        elif subject.count(mark) == 2 and subject.startswith(mark) and subject.endswith(mark):
            subject = subject.removeprefix(mark).removesuffix(mark)
    subject = one_line(subject, LONGEST_PROPOSED_SUBJECT)
    body = _NO_PART_OF_A_BODY.sub("", clean(reply[last.end() :][:LONGEST_BODY])).strip()
    return joined(subject, body) if subject else ""


def without_proposal(reply: str) -> str:
    first = _PROPOSAL.search(reply)
    return reply[: first.start()].strip() if first else reply.strip()
