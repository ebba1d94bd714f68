"""The top line, the banner and the window's title."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from fleet_tui.core.account import SIGN_IN_AGAIN, SIGN_IN_DURING_A_PAUSE, premium_requests
from fleet_tui.core.facts import NONE_CHECKED, facts
from fleet_tui.core.pause import BY_THE_USER, SIGN_IN, Pause
from fleet_tui.core.state import Run
from fleet_tui.core.text import amount, clock, listing, one_line, plural
from fleet_tui.output import summary
from fleet_tui.session.session import Session
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Para, Row, cut, joined, para, phrase, spread, width_of

BAR_WIDTH = 20
SETUP_LINES = 6
LEAST_TITLE_WIDTH = 22


class _Figure(NamedTuple):
    """One figure at the right end of the top line."""

    text: str
    tone: str
    rank: int
    """When the line is short, the figures with the highest rank are dropped first."""


class _Notice(NamedTuple):
    """What the banner says."""

    text: str
    tone: str
    hint: str = ""
    """This says which key deals with it. A binding's id in braces stands for its key."""
    is_verdict: bool = False


# The top line


def _progress_figures(run: Run, now: float) -> Iterator[_Figure]:
    known = facts(run)
    done, wanted, dropped = known.progress
    if wanted:
        yield _Figure(f"{done}/{wanted} done", "bold", rank=0)
    if dropped:
        yield _Figure(f"{dropped} dropped", "dim", rank=4)
    if known.running and known.tally["running"]:
        yield _Figure(f"{known.tally['running']} running", "run", rank=3)
    if run.workers and not known.active:
        yield _Figure(plural(len(run.workers), "worker"), "dim", rank=5)
    if run.requests:
        yield _Figure(plural(len(run.requests), "request"), "warn bold", rank=1)
    if known.problems:
        yield _Figure(known.trouble, "bad bold", rank=1)
    if run.damaged_lines:
        yield _Figure(plural(len(run.damaged_lines), "damaged line"), "warn", rank=2)
    if run.began:
        yield _Figure(clock(known.elapsed(now)), "dim", rank=4)


def _cost_figures(run: Run) -> Iterator[_Figure]:
    known = facts(run)
    if known.tokens:
        yield _Figure(f"{amount(known.tokens)} tokens", "dim", rank=6)
    if known.credits is not None and not run.max_credits:
        yield _Figure(f"{known.credits:.1f} credits", "dim", rank=6)
    counts_credits = known.credits is not None or run.account is None or run.account.billing == "AI credits"
    if run.max_credits and counts_credits:
        credits_left = max(0, run.max_credits - (known.credits or 0))
        yield _Figure(f"{credits_left:.0f} credits left", "dim", rank=3)
    if run.premium_requests is not None:
        yield _Figure(premium_requests(run.premium_requests), "dim", rank=4)
    if run.quota and run.quota.is_low:
        yield _Figure(f"quota {max(0, run.quota.percent_left):.3g}% left", "warn bold", rank=2)


def _as_row(figures: list[_Figure]) -> Row:
    return joined(((figure.text, figure.tone),) for figure in figures)


def _figures_that_fit(run: Run, now: float, room: int) -> Row:
    figures = [*_progress_figures(run, now), *_cost_figures(run)]
    while len(figures) > 1 and width_of(_as_row(figures)) > room:
        least_important = max(reversed(figures), key=lambda figure: figure.rank)
        figures.remove(least_important)
    return _as_row(figures)


def _progress_bar(run: Run) -> Row:
    progress = facts(run).progress
    filled = BAR_WIDTH * progress.done // progress.wanted
    return ("━" * filled, "ok"), ("─" * (BAR_WIDTH - filled), "faint"), (" ", "")


def header(session: Session, width: int, now: float) -> Row:
    run = session.run
    right = _figures_that_fit(run, now, width - LEAST_TITLE_WIDTH)
    name = one_line(run.heading, 70) if run.began or run.title else "fleet-tui"
    title = ((name, "bold"),)
    label = phrase(session.traits.label, "warn")
    stage = phrase(run.stage, "accent") if run.began and not session.traits.read_only else ()
    place = phrase(f"in {one_line(run.worktree.name, 24)}", "run") if run.worktree else ()
    if run.pause:
        label = phrase(f"Paused: {one_line(run.pause.words, 60)}", "warn bold")
        stage = ()
        right = _figures_that_fit(run, now, width - width_of(label) - 4)
    left = joined([title, place, stage, label])
    if width_of(left) + width_of(right) + 4 > width:
        left = joined([label, place, title])
    if facts(run).progress.wanted and width_of(left) + width_of(right) + BAR_WIDTH + 6 <= width:
        right = _progress_bar(run) + right
    margin = (" ", "")
    return spread((margin, *left), (*right, margin), width)


def window_title(run: Run) -> str:
    known = facts(run)
    parts = []
    if known.progress.wanted:
        parts.append(f"{known.progress.done}/{known.progress.wanted}")
    if run.fault:
        parts.append("fault")
    elif run.requests or run.approval or run.untrusted or run.other_fleet:
        parts.append("needs you")
    elif run.pause:
        parts.append("paused")
    elif known.ended:
        parts.append(known.outcome)
    if run.heading:
        parts.append(run.heading[:60])
    return " · ".join([*parts, "fleet-tui"])


# The banner


def ending_tone(run: Run) -> str:
    """Return the tone of the run's headline."""
    known = facts(run)
    if known.outcome == "incomplete" or (run.check and run.check.failed):
        return "bad"
    if known.running:
        return "run"
    if known.problems or not known.succeeded:
        return "warn"
    return "" if NONE_CHECKED in known.assurance else "ok"


def news(fleet: FleetView, fill_in_keys: Callable[[str], str], width: int, *, under_the_summary: bool) -> list[Para]:
    """Return the banner: the most pressing thing, and the key that deals with it.

    The summary has the verdict in full, so below it the verdict takes only one row.
    """
    notice = _most_pressing(fleet, width)
    if notice is None:
        return []
    if notice.is_verdict and under_the_summary:
        keys = phrase(f"  {fill_in_keys(notice.hint)}", "dim")
        return [Para((*cut(phrase(one_line(notice.text), notice.tone), width - 2 - width_of(keys)), *keys))]
    paras = [para(text, notice.tone) for text in notice.text.split("\n")]
    if notice.hint:
        hint = fill_in_keys(notice.hint)
        with_hint = (*paras[-1].body, (f"  {hint}", "dim"))
        if width_of(with_hint) <= width - 2:
            paras[-1] = Para(with_hint)
        else:
            paras.append(para(hint, "dim"))
    return paras


def _most_pressing(fleet: FleetView, width: int) -> _Notice | None:
    run = fleet.run
    if notice := _about_the_session(fleet.session):
        return notice
    if notice := _about_a_decision(fleet, width):
        return notice
    if notice := _about_a_delay(fleet):
        return notice
    if run.began and not facts(run).running:
        return _at_rest(fleet.session)
    if run.quota_warning:
        return _Notice(run.quota_warning, "warn")
    return None


def _about_the_session(session: Session) -> _Notice | None:
    """Say why the session cannot be used as usual, if it cannot."""
    run = session.run
    if run.fault:
        if session.traits.read_only:
            hint = ""
        elif run.began:
            hint = "{go_on} resumes; interrupted todos start again"
        else:
            hint = "{go_on} tries again"
        return _Notice(str(run.fault), "bad bold", hint)
    if run.untrusted:
        return _Notice("This folder has hooks or MCP servers. Clear the prompt to decide on them.", "warn")
    if run.other_fleet:
        return _Notice(f"{run.other_fleet} Clear the prompt to decide.", "warn")
    if run.progress:
        printed = [] if run.worktree else list(run.setup_output.lines)[-SETUP_LINES:]
        return _Notice("\n".join([*(one_line(line, 200) for line in printed), run.progress]), "dim")
    if run.moment:
        return _Notice(f"Moment {run.moment.number} of {run.moment.total}: {run.moment.what}", "accent")
    return None


def _about_a_decision(fleet: FleetView, width: int) -> _Notice | None:
    """Say what waits for the user, if anything does."""
    run = fleet.run
    known = facts(run)
    if request := fleet.first_request:
        asker = run.agent(request.agent).label
        subject = one_line(request.summary, max(20, width - len(asker) - 40))
        return _Notice(f"{asker} asks: {subject}", "warn", "{inbox} opens the inbox")
    if run.approval or (run.tasks and run.reviewable):
        return _Notice("The plan waits for your decision.", "warn bold", "{plan} returns to it")
    losses = [problem for problem in known.problems if problem.kind == "work_lost"]
    if losses and not fleet.session.traits.read_only:
        return _Notice(losses[0].message, "bad", "{put_back} puts them back")
    if run.pause:
        return _about_the_pause(fleet, run.pause)
    for problem in known.problems:
        if problem.kind == "stalled":
            return _Notice(problem.message, "warn", "" if fleet.session.traits.read_only else "{retry} restarts it")
    if run.sign_in_refused and known.running:
        return _Notice(SIGN_IN_AGAIN, "bad")
    return None


def _about_the_pause(fleet: FleetView, pause: Pause) -> _Notice:
    text = f"Paused: {pause.words}"
    account = fleet.run.account
    hint = "{go_on} tries now · {model} another model · {stop_all} stops"
    if account and account.billing == "own provider":  # It offers no list of models.
        hint = "{go_on} tries now · {stop_all} stops"
    if pause.reason == BY_THE_USER:
        text = "Paused. Each agent stops before its next tool call."
        hint = "{go_on} continues"
    elif pause.reason == SIGN_IN:
        text = f"{text}. {SIGN_IN_DURING_A_PAUSE}"
        hint = "{go_on} tries again"
    elif pause.until:
        text += f", in {clock(max(0, pause.until - fleet.now()))}"
    return _Notice(text, "warn", "" if fleet.session.traits.read_only else hint)


def _about_a_delay(fleet: FleetView) -> _Notice | None:
    """Say what the run waits for, if that is not the user."""
    run = fleet.run
    known = facts(run)
    for agent in (run.parent, *known.active):
        if agent.retries:
            return _Notice(f"{agent.label}: model call {agent.retries} failed: {agent.retry_cause}", "warn", "retrying")
    if run.parent.unread:
        return _Notice("The parent reads your message once no command runs and its current step ends.", "dim")
    if awaited := summary.awaited(run):
        time_left = clock(run.waiting_until - fleet.now())
        text = f"Still running in the background: {awaited}. Waiting up to {time_left}."
        return _Notice(text, "run", "{stop_all} stops waiting")
    if known.phase == "finishing" and known.checking:
        todos = listing(sorted(known.checking))
        return _Notice(f"Checking again, after later changes: {todos}", "run", "{stop_all} stops it")
    if run.check and run.check.running:
        return _Notice(f"Running the check: {one_line(run.check.command, 200)}", "run", "{stop_all} stops it")
    return None


def _at_rest(session: Session) -> _Notice:
    """Say how the run stands, now that nothing is running."""
    run = session.run
    known = facts(run)
    verdict = f"{known.headline}. {known.stop_reason}".strip()
    if session.traits.read_only:
        return _Notice(verdict, ending_tone(run), "{account} summary")
    if not run.carrying_out and run.parent.error:
        return _Notice(known.stop_reason, "bad", "{go_on} continues, once that is fixed")
    if run.stage == "exit_only":
        text = f"The plan is saved at {run.plan_path}"
        if session.traits.lasting:
            text += f"\nLater: {session.resume_command}"
        return _Notice(text, "ok", "{plan} reviews and starts it now")
    if run.stage == "planning":
        if run.reviewable:
            return _Notice("The plan is not approved.", "warn", "{plan} reviews it")
        return _Notice("", "")
    return _Notice(verdict, f"{ending_tone(run)} bold", _hint_after_the_end(run), is_verdict=True)


def _hint_after_the_end(run: Run) -> str:
    known = facts(run)
    if (run.check and run.check.failed) or known.failing_checks:
        return "{reconcile} hands the failure to the parent"
    if run.resumed and known.interrupted:
        # A brace in a todo's id must not be read as the start of a binding's id.
        todos = listing(known.interrupted).replace("{", "{{").replace("}", "}}")
        return "{go_on} starts " + todos + " again"
    if known.can_continue:
        return "{go_on} continues"
    if known.problems:
        return "{problems} problems"
    if run.history.scope == "all" and run.history.totals and not run.branch_is_current:
        return "{commit} branch · {account} summary · {message} follow-up"
    return "{account} summary · {message} follow-up · {plan_again} plan again"
