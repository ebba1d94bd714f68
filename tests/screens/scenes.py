"""A run at each point that has a screen, and the keys that lead there."""

from collections.abc import Callable
from typing import NamedTuple

from fleet_tui.core import events, fold, updates
from fleet_tui.core.account import Account
from fleet_tui.core.edits import Edit
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.notes import FilesChanged, RecordingBegan
from fleet_tui.core.records import Check
from fleet_tui.core.state import Run
from tests.screens import drafts
from tests.support.driver import driving
from tests.support.plans import BILLING
from tests.support.record import CWD, Record, Recording, diamond, healthy, troubled

ACCOUNT = Account("stand-in at github.com", "premium requests", "large")
PLAN = """# Ship the orders API

Orders get a **schema**, then an API and its `client`.

- Add the schema
- Expose the API
"""
RICH_PLAN = r"""# Move billing to the new gateway

billing/__init__.py re-exports `charge`, and the **Windows** runner reads C:\ci\_work\.env.

```python
def charge(amount: Money, *, key: str) -> Receipt: ...
```

| flow | today | after |
| --- | --- | --- |
| Charges | One call with a float amount and no key | One call with `Money` and a key from the order |
| Refunds | Whole amounts only | Whole or partial |

> Nothing is removed until the end-to-end tests pass.
"""


def planning(record=None):
    record = record or diamond()
    return record.emit("session.mode_changed", newMode="plan").emit("assistant.turn_start").say("Here is the plan.")


def under_review(record=None, text=PLAN):
    record = planning(record)
    record.begin("exit_plan_mode")
    return record.emit(
        "exit_plan_mode.requested",
        requestId=f"p{record.now}",
        planContent=text,
        summary="Five small steps.",
        recommendedAction="autopilot_fleet",
    )


def revised():
    record = under_review().emit("exit_plan_mode.completed", feedback="Add notes").plan(notes="nope")
    return under_review(record, PLAN + "- Write the notes\n")


def approved(record, action="autopilot_fleet"):
    return record.emit("exit_plan_mode.completed", approved=True, selectedAction=action).emit("assistant.turn_start")


def busy():
    record = approved(diamond()).work("schema").start("api").start("client").start("docs")
    record.say("Adding the route, then its test.", "api").begin("bash", "api", command="pytest tests/api")
    record.emit("assistant.turn_start", "client").write("client/orders.py", "client")
    record.emit("assistant.message_delta", "client", messageId="m", deltaContent="Regenerating the models so that")
    return record.ask("docs", kind="write", fileName=f"{CWD}/docs/orders.md", diff="@@ -0,0 +1 @@\n+# Orders")


def live(record, **state):
    """Return the record's run as one that is still alive. Each keyword sets an attribute of the run."""
    run = record.run(alive=True)
    vars(run).update(state)
    return run


def ended(record, **state):
    return live(record.emit("session.idle"), action="autopilot_fleet", **state)


def dead():
    run = live(busy(), fault=RuntimeFault("The runtime died: CLI process exited with code -9"), alive=False)
    fold.apply(run, updates.CutOff())
    return run


def asked():
    return planning().emit(
        "user_input.requested", requestId="q", question="Which database?", choices=["SQLite", "PostgreSQL"]
    )


def fleet_of(count):
    record = approved(Record().plan(**{f"w{n:02}": "" for n in range(count)}))
    for n in range(count):
        record.start(f"w{n:02}")
    return record


def billing():
    needs = {todo: " ".join(needed) for todo, needed in BILLING.items()}
    return Record(goal="Move billing to the new gateway").plan(**needs)


def at_real_size(done=13):
    """Return a record in which the first todos are done, and those that are then ready have a worker."""
    record = approved(billing())
    finished = list(BILLING)[:done]
    for todo in finished:
        record.work(todo)
    for todo in list(BILLING)[done:]:
        if set(BILLING[todo]) <= set(finished):
            record.start(todo).emit("assistant.turn_start", todo)
            record.emit("assistant.message", todo, messageId="m", content="", reasoningText="First a search.")
            record.tool("grep", todo, content="a.py\nb.py", pattern="gateway").write(f"{todo}.py", todo)
            record.shell(f"cd {CWD} && pytest -q", 1, todo, "FAILED test_total\n1 failed, 8 passed in 0.2s")
            record.emit("assistant.reasoning_delta", todo, reasoningId="r", deltaContent="The fixture is stale, so")
    return record


def recorded(folder=""):
    """Return a record in which two todos have each changed one file in the folder."""
    record = approved(diamond())
    sizes = {"schema": 12, "api": 40}
    record.note(RecordingBegan("all", "", [], ""))
    for number, (todo, size) in enumerate(sizes.items()):
        edit = Edit(number, f"{folder}{todo}.py", "", f"100644:{number}", [f"call_{todo}"], size)
        record.work(todo).note(FilesChanged([edit], {edit.path: (size, 0)}))
    return record


def followed_up(record):
    """Add a further goal, whose plan waits for approval."""
    record.turn().emit("session.mode_changed", newMode="plan").emit("user.message", content="Page the orders")
    return under_review(record.plan(paging="api"), "# Page the orders\n")


def with_a_branch_being_checked():
    run = ended(recorded())
    run.draft = drafts.being_checked(since=run.at + 5)
    return run


def fresh():
    return Run(cwd=CWD, alive=True, account=ACCOUNT)


def saved_without_starting():
    record = approved(diamond(), "exit_only").emit("session.idle")
    return live(record, plan_text=PLAN, plan_path="/s/plan.md")


def interactive():
    record = approved(diamond(), "interactive").mark("schema", "done").turn().emit("session.idle")
    return live(record, plan_text=PLAN)


def showing(run, size=(120, 35), **more):
    return driving(Recording(run), now=lambda: run.at, size=size, **more)


def happen(ui, record, steps):
    """Call `steps` with the record, and hand the events that it adds to the running app."""
    before = len(record.events)
    steps(record)
    added = record.events[before:]
    source = ui.app.session.source
    source.emit(*map(events.from_dict, added))
    if any(event["data"].get("toolName") == "sql" for event in added):
        source.emit(updates.TodosRead(record.run().plan))


class Scene(NamedTuple):
    make_run: Callable[[], Run]
    keys: str = ""
    """These keys lead to the scene. Spaces stand between them."""


SCENES = {
    "goal": Scene(fresh),
    "models": Scene(fresh, "escape M"),
    "trust": Scene(lambda: Run(cwd=CWD, untrusted=[".github/hooks/setup.json", ".mcp.json"])),
    "planning": Scene(lambda: live(planning(), plan_text=PLAN)),
    "question": Scene(lambda: live(asked(), plan_text=PLAN)),
    "review": Scene(lambda: live(under_review())),
    "review_with_advice_and_a_comment": Scene(lambda: live(revised()), "tab j j c W h y ? enter"),
    "arrangement": Scene(lambda: live(under_review()), "w R S"),
    "review_put_off": Scene(lambda: live(under_review()), "escape"),
    "revision_diff": Scene(lambda: live(revised()), "d"),
    "todo_editor": Scene(lambda: live(under_review()), "tab tab l e"),
    "plan_editor": Scene(lambda: live(under_review()), "e"),
    "plan_saved": Scene(saved_without_starting),
    "interactive": Scene(interactive),
    "dashboard": Scene(lambda: live(busy()), "j"),
    "real_size": Scene(lambda: live(at_real_size(9))),
    "real_size_review": Scene(lambda: live(under_review(billing(), RICH_PLAN)), "w"),
    "completion": Scene(lambda: live(busy()), "0 m @"),
    "list": Scene(lambda: live(busy()), "v"),
    "timeline": Scene(lambda: live(busy()), "v v"),
    "message": Scene(lambda: live(busy()), "m H i"),
    "inbox": Scene(lambda: live(busy()), "a"),
    "problems": Scene(lambda: ended(troubled()), "!"),
    "inspector": Scene(lambda: ended(troubled()), "i"),
    "incomplete": Scene(lambda: ended(troubled())),
    "changes": Scene(lambda: ended(recorded()), "D enter j j c W h y ? enter"),
    "branch": Scene(with_a_branch_being_checked, "B j l j"),
    "branch_failed": Scene(lambda: ended(recorded(), draft=drafts.failing()), "B j j j"),
    "summary": Scene(lambda: ended(troubled()), "A"),
    "failed_check": Scene(lambda: ended(healthy(), check=Check("pytest", 1, "1 failed, 4 passed", False)), "A"),
    "runtime_died": Scene(dead),
    "help": Scene(lambda: live(busy()), "?"),
    "palette": Scene(lambda: live(busy()), ": s t o p"),
}
