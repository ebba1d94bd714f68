"""The top line, the banner and the window's title."""

from collections.abc import Callable

from fleet_tui.core.account import SIGN_IN_AGAIN, Quota, premium_requests
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import amount, clock, listing, one_line, plural
from fleet_tui.output import summary
from fleet_tui.session.session import Session
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Para, Row, joined, para, spread, width_of

BAR = 20


def _counts(run: Run, now: float) -> list[tuple[int, Row]]:
    """Each with its rank: the higher ones go first when the line is short."""
    known, total = facts(run), len(run.plan.todos)
    running = known.tally["running"] if known.running else 0
    counts_credits = known.credits is not None or run.account is None or run.account.billing == "AI credits"
    credits_left = max(0, (run.max_credits or 0) - (known.credits or 0))
    quota = run.quota or Quota()
    found = [
        (0, total, f"{run.plan.done}/{total} done", "bold"),
        (3, running, f"{running} running", "run"),
        (5, run.workers and not known.active, plural(len(run.workers), "worker"), "dim"),
        (1, run.requests, plural(len(run.requests), "request"), "warn bold"),
        (1, known.problems, known.trouble, "bad bold"),
        (2, run.damaged_lines, plural(len(run.damaged_lines), "damaged line"), "warn"),
        (4, run.began, clock(known.elapsed(now)), "dim"),
        (6, known.tokens, f"{amount(known.tokens or 0)} tokens", "dim"),
        (6, known.credits is not None and not run.max_credits, f"{known.credits or 0:.1f} credits", "dim"),
        (3, run.max_credits and counts_credits, f"{credits_left:.0f} credits left", "dim"),
        (4, run.premium_requests is not None, premium_requests(run.premium_requests or 0), "dim"),
        (2, quota.is_low, f"quota {max(0, quota.percent_left):.3g}% left", "warn bold"),
    ]
    return [(rank, ((text, tone),)) for rank, applies, text, tone in found if applies]


def header(session: Session, width: int, now: float) -> Row:
    run = session.run
    counts = _counts(run, now)
    while len(counts) > 1 and width_of(joined(row for _, row in counts)) > width - 22:
        counts.remove(max(reversed(counts), key=lambda count: count[0]))
    right = joined(row for _, row in counts)
    title = ((one_line(run.heading, 70) if run.began or run.title else "fleet-tui", "bold"),)
    stage = ((run.stage, "accent"),) if run.began and not session.traits.read_only else ()
    left = joined([title, stage, ((session.traits.label, "warn"),) if session.traits.label else ()])
    if width_of(left) + width_of(right) + 4 > width:
        left = joined([((session.traits.label, "warn"),) if session.traits.label else (), title])
    if run.plan.todos and width_of(left) + width_of(right) + BAR + 6 <= width:
        filled = BAR * run.plan.done // len(run.plan.todos)
        right = (("━" * filled, "ok"), ("─" * (BAR - filled), "faint"), (" ", ""), *right)
    return spread(((" ", ""), *left), (*right, (" ", "")), width)


def window_title(run: Run) -> str:
    known = facts(run)
    state = "needs you" if run.requests or run.approval or run.untrusted else known.outcome if known.ended else ""
    progress = f"{run.plan.done}/{len(run.plan.todos)}" if run.plan.todos else ""
    return " · ".join(filter(None, [progress, "fault" if run.fault else state, run.heading[:60], "fleet-tui"]))


def ending_tone(run: Run) -> str:
    known = facts(run)
    if known.outcome == "incomplete" or (run.check and run.check.failed):
        return "bad"
    return "run" if known.running else "warn" if known.problems or not known.succeeded else "ok"


def news(fleet: FleetView, keyed: Callable[[str], str], width: int) -> list[Para]:
    """The most pressing thing, and the key that deals with it."""
    session, run, known = fleet.session, fleet.run, facts(fleet.run)

    def say(text: str, tone: str, way: str = "") -> list[Para]:
        *first, last = (para(one, tone) for one in text.split("\n"))
        hint = ((f"  {keyed(way)}", "dim"),) if way else ()
        if way and width_of(last.body + hint) > width - 2:
            return [*first, last, para(keyed(way), "dim")]
        return [*first, Para(last.body + hint)]

    if run.fault:
        way = "{go_on} resumes; interrupted todos start again" if run.began else "{go_on} tries again"
        return say(str(run.fault), "bad bold", "" if session.traits.read_only else way)
    if run.untrusted:
        return say("This folder has hooks or MCP servers. Clear the prompt to decide on them.", "warn")
    if run.progress:
        return say(run.progress, "dim")
    if run.moment:
        return say(f"Moment {run.moment.number} of {run.moment.total}: {run.moment.what}", "accent")
    if request := fleet.first_request:
        label = run.agent(request.agent).label
        asks = f"{label} asks: {one_line(request.summary, max(20, width - len(label) - 40))}"
        return say(asks, "warn", "{inbox} opens the inbox")
    if run.approval or (run.tasks and run.reviewable):
        return say("The plan waits for your decision.", "warn bold", "{plan} returns to it")
    if (
        lost := next((one for one in known.problems if one.kind == "work_lost"), None)
    ) and not session.traits.read_only:
        return say(lost.message, "bad", "{put_back} puts them back")
    if run.sign_in_refused and known.running:
        return say(SIGN_IN_AGAIN, "bad")
    if retrying := next((agent for agent in (run.parent, *known.active) if agent.retries), None):
        return say(
            f"{retrying.label}: model call {retrying.retries} failed: {retrying.retry_cause}", "warn", "retrying"
        )
    if run.parent.unread:
        return say("The parent reads your message once no command runs and its current step ends.", "dim")
    if awaited := summary.awaited(run):
        wait = f"Waiting up to {clock(run.waiting_until - fleet.now())}"
        return say(f"Still running in the background: {awaited}. {wait}.", "run", "{stop_all} stops waiting")
    if run.finishing and known.checking:
        return say(
            f"Checking again, after later changes: {listing(sorted(known.checking))}", "run", "{stop_all} stops it"
        )
    if run.check and run.check.running:
        return say(f"Running the check: {one_line(run.check.command, 200)}", "run", "{stop_all} stops it")
    if known.running or not run.began:
        return say(run.quota_warning, "warn") if run.quota_warning else []
    return say(*_at_rest(session))


def _at_rest(session: Session) -> tuple[str, str, str]:
    run, known = session.run, facts(session.run)
    if session.traits.read_only:
        return f"{known.headline}. {known.stop_reason}".strip(), ending_tone(run), "{account} summary"
    if not run.carrying_out and run.parent.error:
        return known.stop_reason, "bad", "{go_on} continues, once that is fixed"
    if run.stage == "exit_only":
        later = f"\nLater: {session.resume_command}" if session.traits.lasting else ""
        return f"The plan is saved at {run.plan_path}{later}", "ok", "{plan} reviews and starts it now"
    if run.stage == "planning":
        return ("The plan is not approved.", "warn", "{plan} reviews it") if run.reviewable else ("", "", "")
    if (run.check and run.check.failed) or known.failing_checks:
        way = "{reconcile} hands the failure to the parent"
    elif run.resumed and known.interrupted:
        way = "{go_on} starts " + listing(known.interrupted).replace("{", "{{").replace("}", "}}") + " again"
    elif known.can_continue:
        way = "{go_on} continues"
    else:
        way = (
            "{problems} problems"
            if known.problems
            else "{account} summary · {message} follow-up · {plan_again} plan again"
        )
    return f"{known.headline}. {known.stop_reason}".strip(), f"{ending_tone(run)} bold", way
