"""The graph, the panes and the ending, with a plan of real size."""

import re

import pytest

from fleet_tui.core import commands as c
from fleet_tui.core import fold
from fleet_tui.core.account import ModelOffer
from fleet_tui.core.plan import Plan
from fleet_tui.core.updates import TodosRead
from fleet_tui.ui.look import Look
from fleet_tui.ui.themes import Backdrop
from fleet_tui.ui.widgets import todo_listing
from fleet_tui.ui.widgets.log import LogPane
from tests.screens.scenes import (
    ACCOUNT,
    RICH_PLAN,
    approved,
    at_real_size,
    billing,
    busy,
    ended,
    fleet_of,
    happen,
    live,
    showing,
    under_review,
)
from tests.support.plans import BILLING
from tests.support.record import Record, diamond, troubled

pytestmark = pytest.mark.anyio


def graph(ui):
    return "\n".join("".join(text for text, _ in row) for row in ui.app.screen.todos.rows)


def panes(ui):
    return {pane.agent.label: pane for pane in ui.app.screen.query(LogPane) if pane.size.height}


def selected(ui):
    return ui.app.fleet.selection.todo_in(ui.run)


@pytest.mark.parametrize("make", [at_real_size, lambda: under_review(billing(), RICH_PLAN)], ids=["work", "review"])
async def test_at_120x35_every_todo_shows_whole_with_its_edges(make):
    async with showing(live(make()), size=(120, 35)) as ui:
        await ui.settle()
        assert all(re.search(rf"[│┤╯✓○◎●] [ ↑↓]+{todo} ", graph(ui)) for todo in BILLING)
        assert "├─│─│─" in graph(ui)


@pytest.mark.parametrize("size", [(80, 24), (120, 35), (200, 50)])
@pytest.mark.parametrize("done", [0, 4, 13, 17])
async def test_the_running_work_shows_and_every_count_agrees(size, done):
    async with showing(live(at_real_size(done)), size=size) as ui:
        await ui.settle()
        running = [worker.label for worker in ui.run.workers.values() if worker.state == "running"]
        assert all(re.search(rf"{todo} +thinking", graph(ui)) for todo in running)
        assert selected(ui) in running
        shown = panes(ui).keys() - {"parent"}
        more = re.search(r"\+(\d+) running", ui.text)
        without_a_pane = int(more[1]) if more else 0
        assert shown <= set(running)
        assert len(shown) + without_a_pane == len(running)
        assert f"· {len(running)} running" in ui.text.split("\n")[0]
        assert f"● {len(running)} running" in graph(ui)
        assert min(pane.room[1] for pane in panes(ui).values()) >= 6


async def test_at_200x50_a_todo_names_what_it_waits_for_in_full():
    async with showing(live(at_real_size(4)), size=(200, 50)) as ui:
        await ui.see("waits for port-card-charges ")


async def test_a_panes_clock_gives_way_whole_to_the_count_of_other_workers():
    async with showing(live(at_real_size(4)), size=(80, 24)) as ui:
        await ui.until(lambda: re.search(r"thinking 0:\d\d ─+ \+3 running", ui.text))


async def test_the_selection_follows_the_work_until_the_user_moves_and_again_after_one_key():
    record = at_real_size(15)
    async with showing(live(record), size=(80, 24)) as ui:
        await ui.see("… 8 done")
        assert selected(ui) == "checkout-e2e-tests"
        happen(ui, record, lambda r: r.mark("checkout-e2e-tests", "done").end("checkout-e2e-tests"))
        await ui.until(lambda: selected(ui) == "operator-runbook")
        await ui.press("g")
        happen(ui, record, lambda r: r.mark("operator-runbook", "done").start("remove-old-gateway"))
        await ui.see("17/18 done", "f follow")
        assert selected(ui) == "audit-gateway-calls"
        await ui.press("f")
        assert selected(ui) == "remove-old-gateway"


async def test_a_selected_todo_marks_its_neighbours_and_left_and_right_walk_there():
    async with showing(live(busy())) as ui:
        await ui.see("↑ schema", "↓ e2e", "╭ api · running", "All about api.")
        for key, todo in ("j", "client"), ("l", "e2e"), ("h", "client"), ("h", "schema"), ("3", "docs"):
            await ui.press(key)
            await ui.see(f"╭ {todo} ·")


async def test_a_cycle_and_a_missing_todo_are_named_on_their_rows():
    async with showing(live(approved(Record().plan(a="b", b="a", c="gone")))) as ui:
        await ui.see("↻ waits for b", "✗ gone missing")


async def test_a_change_of_state_or_a_move_makes_no_new_layout(monkeypatch):
    async with showing(live(busy())) as ui:
        await ui.see("1/5 done", "├─")
        monkeypatch.setattr(todo_listing, "lay_out", None)
        rows = [todo._replace(status="done") for todo in ui.run.plan.todos.values()]
        fold.apply(ui.run, TodosRead(Plan.of(rows, ui.run.plan.graph.edges)))
        await ui.press("g", "j", "j")
        await ui.see("5/5 done", "client · done")


async def test_the_filter_works_as_it_is_typed_and_escape_takes_it_back():
    async with showing(live(at_real_size())) as ui:
        await ui.press("/", *"webhook")
        await ui.see("/webhook · 2 of 18")
        await ui.press("s")
        await ui.see("1 of 18", "╭ dispute-webhooks")
        await ui.press("escape")
        await ui.gone("of 18")


async def test_a_worker_keeps_its_pane_and_one_that_ends_gives_way_unless_it_is_pinned():
    record = fleet_of(8)
    async with showing(live(record), size=(120, 35)) as ui:
        await ui.see("1 ● w00", "2 ● w01", "3 ● w02", "4 ● w03", "+4 running")
        await ui.press("3", "p", "escape", "g")
        happen(ui, record, lambda r: r.end("w01").end("w02"))
        await ui.see("1 ● w00", "2 ● w04", "3 ✓ w02 ◆ pinned")
        happen(ui, record, lambda r: r.ask("w07", kind="shell", fullCommandText="ls"))
        await ui.see("? w07 ─", "w02 ◆ pinned")


async def test_a_key_brings_a_worker_that_has_no_pane():
    async with showing(live(fleet_of(16)), size=(200, 50)) as ui:
        await ui.until(lambda: len(panes(ui)) == 10)
        await ui.press("]")
        await ui.see(" ● w10 ─")
        assert ui.app.focused.agent.name == "w10"


async def test_a_session_with_no_todos_gives_the_screen_to_its_conversation():
    async with showing(live(approved(Record(), "autopilot").say("Looking around.")), size=(160, 45)) as ui:
        await ui.see("0 ● parent")
        assert panes(ui)["parent"].size == (160, 42)


async def test_enter_shows_a_running_todos_log_a_failed_ones_output_and_any_others_details():
    record = troubled().start("rollout").say("Rolling.", "rollout")
    for _ in range(50):
        record.say("later talk", "keys")
    async with showing(live(record), size=(80, 24)) as ui:
        for todo, seen in ("rollout", "Rolling."), ("refunds", "500 overloaded"), ("keys", "│ 1 failed"):
            await ui.press("/", *todo, "enter", "enter")
            await ui.until(lambda todo=todo: list(panes(ui)) == [todo] and panes(ui)[todo].size.height > 18)
            await ui.see(seen)
            await ui.press("escape", "escape")
        await ui.press("i")
        await ui.see("Attempt 1")


async def test_at_80x24_the_dialog_has_the_summary_and_ten_lines_of_plan():
    record = under_review(billing().plan(extra="gone"), "".join(f"- Step {n}\n" for n in range(40)))
    async with showing(live(record), size=(80, 24)) as ui:
        await ui.settle()
        await ui.see("Five small steps.", "Advice: extra depends on gone", "will ask: edits, commands")
        assert ui.app.screen.plan.room[1] >= 10
        assert sum(todo in ui.text for todo in BILLING) >= 10


async def test_edits_are_allowed_only_by_their_key():
    async with showing(live(under_review())) as ui:
        await ui.see("[ ] allow edits")
        await ui.click("allow edits  ")
        await ui.see("Only a key that you press approves", "[ ] allow edits")
        await ui.press("w")
        await ui.see("[x] allow edits", "will ask: commands")
        await ui.press("enter")
        await ui.until(lambda: ui.commands == [c.Approve("autopilot_fleet", allow_edits=True)])


@pytest.mark.parametrize(
    ("typed", "choosing", "rest", "sent"),
    [
        ("o r d", "tab", "o k enter", c.Send("@api/orders.py ok", ("api/orders.py",))),
        ("m y", "enter", "enter", c.Send('@"docs/my notes.md"', ("docs/my notes.md",))),
        ("", "down down up tab", "enter", c.Send("@api/orders.py", ("api/orders.py",))),
        ("R E A", "escape", "enter", c.Send("@REA", ("REA",))),
        ("backspace / r e v", "tab", "enter", c.Send("/review")),
    ],
)
async def test_the_prompt_completes_paths_and_commands(typed, choosing, rest, sent):
    async with showing(live(busy())) as ui:
        await ui.press("0", "m", "@", *typed.split())
        await ui.until(lambda: re.search("▸ [@/]", ui.text))
        await ui.press(*choosing.split(), *rest.split())
        await ui.until(lambda: ui.commands[-1] == sent)


def end_with_one_todo_blocked(record):
    """Carry `at_real_size(4)` to its end. One of its running todos is blocked, and holds three others back."""
    running = list(BILLING)[4:9]
    later = list(BILLING)[9:]
    for todo in running:
        record.mark(todo, "blocked" if todo == "idempotency-keys" else "done", todo)
        record.shell("pytest", 0, todo).say("No key store.", todo).end(todo)
    for todo in later:
        is_held_back = re.search("dunning|checkout|remove", todo)
        if not is_held_back:
            record.work(todo)
    record.emit("session.task_complete", summary="All **ported**.")
    record.emit("assistant.turn_end").emit("session.idle")


async def test_a_run_ends_on_its_summary_which_leaves_when_the_work_resumes():
    record = at_real_size(4)
    async with showing(live(record), size=(80, 24)) as ui:
        await ui.see("5 running")
        happen(ui, record, end_with_one_todo_blocked)
        await ui.see("▸ Summary", "Incomplete: 14/18 done, 1 problem, holding 3", "All ported.", "What to do next")
        await ui.see("idempotency-keys  blocked: No key store.")
        await ui.see("Holding 3: dunning-retry-schedule, checkout-e2e-tests")
        happen(ui, record, lambda r: r.emit("user.message", content="Try again").emit("assistant.turn_start"))
        await ui.gone("▸ Summary")


async def test_the_summary_says_so_when_nothing_changed():
    async with showing(ended(approved(diamond()).turn(), changes=[])) as ui:
        await ui.press("A")
        await ui.see("No file was changed.")


async def test_one_key_leads_to_the_conversation_and_back():
    async with showing(live(busy())) as ui:
        await ui.see("1 ● api")
        await ui.press("W")
        await ui.see("Conversation")
        await ui.press("W")
        await ui.see("1 ● api")


@pytest.mark.parametrize(("words", "seen"), [("ledger", "╭ ledger-reconciliation"), ("changes", "The agents' writes")])
async def test_the_palette_finds_a_todo_and_an_action_by_its_usual_name(words, seen):
    async with showing(live(at_real_size(4))) as ui:
        await ui.settle()
        await ui.press(":", *words, "enter")
        await ui.see(seen)


@pytest.mark.parametrize(
    ("chosen", "colours", "reports_light", "theme"),
    [("", "0;15", None, "light"), ("", "", True, "light"), ("", "0;15", False, "dark"), ("Nord", "0;15", True, "nord")],
)
async def test_a_light_terminal_gets_the_light_theme_unless_one_is_chosen(
    monkeypatch, chosen, colours, reports_light, theme
):
    monkeypatch.setenv("COLORFGBG", colours)
    async with showing(live(busy()), look=Look(chosen)) as ui:
        if reports_light is not None:
            ui.app.post_message(Backdrop(reports_light))
        await ui.settle()
        assert ui.app.theme == theme


async def test_a_fresh_pane_says_what_its_worker_is_to_do_and_the_list_cuts_no_title():
    title = "Move the stored cards of every customer to the new token vault"
    record = approved(diamond()).sql(f"UPDATE todos SET title = '{title}' WHERE id = 'e2e'")
    record.start("schema").start("docs").begin("sql", "docs", query="SELECT * FROM todos")
    async with showing(live(record), size=(200, 50)) as ui:
        await ui.see("All about docs.", "seeing to the todos")
        await ui.press("v")
        await ui.see(title)


async def test_one_line_sums_up_how_the_fleet_will_run_and_one_place_changes_it():
    offers = (ModelOffer("large", 3), ModelOffer("small", 0.33))
    async with showing(live(under_review(), account=ACCOUNT, offers=offers)) as ui:
        await ui.see("Runs here on large · asks to edit · no checks · no review")
        await ui.press("S")
        await ui.see("That costs 15 premium requests on large")
        await ui.press("j", "enter")
        await ui.enter("small")
        await ui.see("Workers run on small (0.33×).")
        await ui.press("j", "enter", "G", "enter", "escape")
        await ui.see("Runs here on small · may edit · no checks · reviewed")
        await ui.press("enter")
        chosen = c.Approve("autopilot_fleet", allow_edits=True, reviews=True, worker_model="small")
        await ui.until(lambda: ui.commands == [chosen])


async def test_a_plans_models_are_shown_with_their_multipliers_and_a_wrong_one_is_not_approved():
    record = diamond().sql("UPDATE todos SET description = 'Model: `larg`' WHERE id = 'schema'")
    record.sql("UPDATE todos SET description = 'Model: `large`' WHERE id = 'api'")
    async with showing(live(under_review(record), offers=(ModelOffer("large", 3),))) as ui:
        await ui.see("large (3×)  api", "Your account has no model larg.")
        await ui.press("enter")
        await ui.see("The todo schema cannot run on the model")
        await ui.press("m")
        await ui.see("The model of schema", "3×")
        await ui.enter("large")
        await ui.until(lambda: ui.commands)
        ((_, new),) = ui.commands[0].change.altered
        assert new.description == "Model: `large`"


async def test_no_click_turns_the_reviewer_on():
    async with showing(live(under_review()), size=(200, 50)) as ui:
        await ui.click("R review")
        await ui.see("Only a key that you press approves")
        assert ui.app.fleet.reviews is None


async def test_on_a_low_screen_the_summarys_list_grows_while_it_has_the_keys():
    async with showing(ended(at_real_size(18).turn()), size=(80, 24)) as ui:
        await ui.see("A summary")
        await ui.press("A")
        await ui.see("tab to choose a todo", "m follow-up")
        assert "A summary" not in ui.text
        await ui.press("tab")
        await ui.until(lambda: ui.app.screen.todos.room[1] >= 10)


async def test_a_todo_that_no_worker_has_taken_has_the_sign_that_the_legend_gives_it():
    async with showing(live(approved(Record().plan(a="", b="")).start("a").mark("b", "in_progress"))) as ui:
        await ui.see("● 1 running  ◐ 1 in progress")
        assert re.search("● +a ", graph(ui))
        assert re.search("◐ +b ", graph(ui))
