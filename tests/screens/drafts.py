"""Drafts of a branch, for the tests of its preview."""

from fleet_tui.core.branch import YOURS, BranchCommit, BranchFile, Choices, Draft, Finding, LeftOut

FAILURE = "`pytest tests/api` failed with exit code 1: 1 failed, 4 passed"


def commit(owner, message, *files, **more):
    added = sum(file.added for file in files)
    removed = sum(file.removed for file in files)
    return BranchCommit((owner,), message, added, removed, files, **more)


SCHEMA = commit(
    "schema",
    "feat(orders): add the schema\n\nAn order has lines, and a total that is never stored.",
    BranchFile("schema.py", 12, 0),
    verdict="passed",
    how="check, hooks",
)
API = commit(
    "api",
    "feat(api): serve the orders\n\nThey are paged by id.",
    BranchFile("api.py", 40, 7),
    BranchFile("try_orders.py", 9, 0, inferred=True),
)
FIXES = commit(YOURS, "Review fixes", BranchFile("schema.py", 1, 2))
LEFT_OUT = (
    LeftOut("notes.md", "yours", "yours", can_be_taken=True),
    LeftOut("docs/orders.md", "unfinished", "docs is not done", ("docs",)),
)
PASSED = Finding("pytest", ("schema",), "passed")
FAILED = Finding("pytest tests/api", ("api",), "failed", FAILURE, commit=API.subject)


def draft(*commits, findings=(PASSED,), **more):
    commits = commits or (SCHEMA, API, FIXES)
    return Draft("fleet/orders", "main", "tree", Choices(fixes=True), commits, LEFT_OUT, findings, **more)


def being_checked(since=0):
    return draft(SCHEMA, API._replace(verdict="checking"), FIXES, running="pytest tests/api", running_since=since)


def failing():
    commits = (SCHEMA, API._replace(verdict="failed", how=FAILURE), FIXES)
    remarks = ("The repository's hook pre-commit changed after the run began, and did not run.",)
    return draft(*commits, findings=(PASSED, FAILED), remarks=remarks, is_settled=True)
