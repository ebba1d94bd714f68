"""A run at each point that has a screen, and the keys that lead there."""

from fleet_tui.core import events, fold, updates
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.state import Check, Run
from tests.support.driver import driving
from tests.support.record import CWD, Record, Recording, diamond, healthy, troubled

PLAN = """# Ship the orders API

Orders get a **schema**, then an API and its `client`.

- Add the schema
- Expose the API
"""


def planning(record=None):
    record = record or diamond()
    return record.emit("session.mode_changed", newMode="plan").emit("assistant.turn_start").say("Here is the plan.")


def under_review(record=None, text=PLAN):
    record = planning(record)
    record.begin("exit_plan_mode")
    return record.emit(
        "exit_plan_mode.requested", requestId=f"p{record.now}", planContent=text, recommendedAction="autopilot_fleet"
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


def showing(run, **more):
    return driving(Recording(run), now=lambda: run.at, **more)


def happen(ui, record, steps):
    before = len(record.events)
    steps(record)
    ui.app.session.source.emit(*map(events.from_dict, record.events[before:]))


SCENES = {
    "goal": (lambda: Run(cwd=CWD, alive=True), ""),
    "trust": (lambda: Run(cwd=CWD, untrusted=[".github/hooks/setup.json", ".mcp.json"]), ""),
    "planning": (lambda: live(planning(), plan_text=PLAN), ""),
    "question": (lambda: live(asked(), plan_text=PLAN), ""),
    "review": (lambda: live(under_review()), ""),
    "review_with_advice_and_a_comment": (lambda: live(revised()), "tab j c W h y ? enter"),
    "review_put_off": (lambda: live(under_review()), "escape"),
    "revision_diff": (lambda: live(revised()), "d"),
    "todo_editor": (lambda: live(under_review()), "tab tab l e"),
    "plan_editor": (lambda: live(under_review()), "e"),
    "plan_saved": (
        lambda: live(approved(diamond(), "exit_only").emit("session.idle"), plan_text=PLAN, plan_path="/s/plan.md"),
        "",
    ),
    "interactive": (
        lambda: live(
            approved(diamond(), "interactive").mark("schema", "done").turn().emit("session.idle"), plan_text=PLAN
        ),
        "",
    ),
    "dashboard": (lambda: live(busy()), "l l"),
    "list": (lambda: live(busy()), "v"),
    "timeline": (lambda: live(busy()), "v v"),
    "message": (lambda: live(busy()), "l m H i"),
    "inbox": (lambda: live(busy()), "a"),
    "problems": (lambda: ended(troubled()), "!"),
    "inspector": (lambda: ended(troubled()), "enter"),
    "incomplete": (lambda: ended(troubled()), ""),
    "failed_check": (lambda: ended(healthy(), check=Check("pytest", 1, "1 failed, 4 passed", False)), ""),
    "runtime_died": (dead, ""),
    "help": (lambda: live(busy()), "?"),
    "palette": (lambda: live(busy()), ": s t o p"),
}
