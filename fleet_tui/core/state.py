"""Everything known about a session. The fold writes it; screens and printers only read it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from fleet_tui.core.account import Account, ModelOffer, Quota
from fleet_tui.core.agents import PARENT, Agent, Background, Call, Refusal, Request
from fleet_tui.core.branch import Branch, Draft, Verdict
from fleet_tui.core.change import Change
from fleet_tui.core.checks import CheckState, CommandResult, TodoCheck, commands_for, is_among
from fleet_tui.core.edits import History
from fleet_tui.core.errors import Failure
from fleet_tui.core.log import Log, LogStore, NoLogStore
from fleet_tui.core.pause import PastPause, Pause
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.records import (
    Approval,
    Check,
    CheckCall,
    FileChange,
    FileVersions,
    Goal,
    Moment,
    Removal,
    Revision,
    Rights,
    Shutdown,
    TakenBack,
)
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.team import Spent, Team
from fleet_tui.core.text import one_line
from fleet_tui.core.worktree import Outlook, SetupOutput, Worktree

RUNTIME_CAP = 32
"""The runtime runs at most this many workers at once."""
TICK = 1e-6
A_REVERT = "a revert"
_FLEET_NOTE = "Fleet deployed: "
"""The runtime puts this before the goal of a fleet that starts with no plan."""


@dataclass(eq=False)
class Run:
    log_store: LogStore = field(default_factory=NoLogStore)
    version: int = 0
    """It rises with every change except streamed text, which raises its log's version alone."""
    at: float = 0

    id: str = ""
    title: str = ""
    cwd: str = ""
    is_thrown_away: bool = False
    """Its folder and its session are deleted at the end, as the demo's are."""
    worktree: Worktree | None = None
    wants_worktree: bool = False
    """The work is to start in a worktree, which will be named after the goal."""
    setup_output: SetupOutput = field(default_factory=SetupOutput)
    other_fleet: str = ""
    """It tells of another fleet in the same folder, while the user is asked where this one should work."""
    model: str = ""
    """The user chose it during the session."""
    mode: str = "interactive"
    action: str = ""
    goal: str = ""
    earlier_goals: list[Goal] = field(default_factory=list)
    began: float = 0
    prompted_at: float = 0
    stopped_at: float = 0

    plan: Plan = field(default_factory=Plan)
    plan_text: str = ""
    plan_summary: str = ""
    """The planner summed its plan up so, when it asked for approval."""
    plan_path: str = ""
    status_at: dict[str, float] = field(default_factory=dict)
    explained: set[str] = field(default_factory=set)
    """The descriptions of these todos were rewritten together with their status."""
    last_changed: list[str] = field(default_factory=list)
    """The latest change of the tables set the status of these todos."""
    removed: dict[str, Removal] = field(default_factory=dict)
    """These todos were removed while the plan was carried out. Some may have come back since."""
    revisions: list[Revision] = field(default_factory=list)
    approval: Approval | None = None
    tasks: TaskFile | None = None
    """The plan came from this file, and no model has been told of it yet."""
    ticks: bool = False
    edits: list[Change] = field(default_factory=list)
    """These changes of the user's to the todos can still be undone."""
    approved: dict[str, Todo] = field(default_factory=dict)
    """It has the todos as the user approved them, or wrote them since."""
    remarks: list[tuple[float, str]] = field(default_factory=list)
    """The user said these things about a plan, at these times."""

    team: Team = field(default_factory=Team)
    escalated: dict[str, float] = field(default_factory=dict)
    """These todos were given one more worker then."""
    workers: dict[str, Agent] = field(default_factory=dict)
    by_runtime_id: dict[str, Agent] = field(default_factory=dict)
    requests: dict[str, Request] = field(default_factory=dict)
    allows_edits: bool = False
    """The user has allowed edits in the working folder, for this run."""
    allowed_programs: tuple[str, ...] = ()
    """The user has allowed these programs, for this run."""
    allowed_for_the_session: set[str] = field(default_factory=set)
    """These patterns stand roughly for what the user has allowed in the inbox."""
    consented_checks: set[str] = field(default_factory=set)
    """The user has typed these commands, or seen and approved them. This is not stored, so a resume asks again."""
    granted: dict[str, Request] = field(default_factory=dict)
    """The user has allowed these requests ahead. They stay here until the runtime has been told so."""
    refusals: list[Refusal] = field(default_factory=list)
    unstarted: dict[str, tuple[Agent, Call]] = field(default_factory=dict)
    """These dispatches succeeded with no start recorded. Each has the agent that made it."""
    aliases: dict[str, str] = field(default_factory=dict)
    """It finds a worker by the name that its dispatch returned, where events name it by no other."""
    background: dict[str, Background] = field(default_factory=dict)
    """They are kept by the shell's id."""
    hooks: dict[str, str] = field(default_factory=dict)
    """It has the worker that each running hook is about."""
    written_off: set[str] = field(default_factory=set)
    """These workers had been cut off when the user gave the parent its latest prompt."""
    receipts: deque[str] = field(default_factory=lambda: deque(maxlen=64))
    """These are the runtime's ids of the last messages that the parent read."""
    moved_on_at: float = 0
    """The parent's last turn that dispatched more work or ended its reply began then."""
    rested_at: float = 0
    """Its last turn that ended its reply began then."""

    alive: bool = False
    """A runtime holds the session. To learn whether the run is over, ask `phase`, not this or the next three."""
    settled: bool = True
    """No further turn is about to begin."""
    end_due: bool = False
    """There was work whose end has not been taken up yet."""
    finishing: bool = False
    """The work has ended, and the checks, the diff and the branch are being seen to."""
    waiting_until: float = 0
    """The wait for commands in the background runs out then, by the wall clock. It is 0 if none is waited for."""
    aborted: bool = False
    aborted_at: float = 0
    halt: str = ""
    """This stopped the run: `continuations`, `credits`, `tokens`, `looping` or `outage`."""
    halt_reason: str = ""
    """fleet-tui says in this sentence why it stopped the run."""
    pause: Pause | None = None
    paused_since: float = 0
    past_pauses: list[PastPause] = field(default_factory=list)
    unseen_since: float = 0
    """The last screen left then, and none has shown the run since."""
    closed: bool = False
    """It was shut down in good order."""
    crashed: bool = False
    """It was once taken up again without that. The runtime's diff then starts anew."""
    resumed: bool = False
    """It has been taken up again, and not yet told to continue."""
    joined: bool = False
    """It was running on a shared runtime when this client came."""
    summary: str = ""

    check: Check | None = None
    checks: dict[str, TodoCheck] = field(default_factory=dict)
    final_check: str = ""
    """This is the command of `--check`, which is known before it runs. No record keeps it."""
    check_each: str = ""
    check_retries: int = 2
    check_calls: dict[str, CheckCall] = field(default_factory=dict)
    """They are kept by their call's id."""
    trials: dict[str, CommandResult | None] = field(default_factory=dict)
    """The user has tried these commands before approving the plan. One that still runs has no result."""
    trials_of_flags: set[str] = field(default_factory=set)
    """Of those, these were the check of no todo in particular."""
    done_unreviewed: set[str] = field(default_factory=set)
    """These todos have been done since before reviews were turned on."""
    remarks_on_tests: list[str] = field(default_factory=list)
    dismissed: set[tuple[str, str]] = field(default_factory=set)
    """It has the kind and the message of each warning that the user has dismissed."""
    own_notes: list[str] = field(default_factory=list)
    """These notes have been folded, and will come again from the runtime."""

    files: FileVersions = field(default_factory=FileVersions)
    changes: list[FileChange] | None = None
    """This is the runtime's own diff, which is taken where not every change is recorded."""
    history: History = field(default_factory=History)
    taken_back: dict[str, TakenBack] = field(default_factory=dict)
    asked_again_at: dict[str, float] = field(default_factory=dict)
    """It has the time at which the user last retried each todo that they had taken back."""
    branch: Branch | None = None
    outlook: Outlook | None = None
    draft: Draft | None = None
    """The user is looking at this branch, which has not been made."""

    shutdowns: list[Shutdown] = field(default_factory=list)
    unassigned_tokens: int = 0
    unassigned_credits: float = 0
    """The shutdowns' totals hold this much beyond the agents' own costs."""
    premium_requests: float | None = None
    """It is None where the account is billed otherwise, or nothing has been billed yet."""
    spent_by_model: dict[str, Spent] = field(default_factory=dict)
    spent_on_reviews: Spent = field(default_factory=Spent)
    account: Account | None = None
    offers: tuple[ModelOffer, ...] | None = None
    """These are the account's models. A provider of the user's own has no list."""
    quota: Quota | None = None
    sign_in_refused: bool = False
    """GitHub answered a call with 401, and no call has succeeded since."""
    runtime_version: str = ""
    last_flags: list[str] = field(default_factory=list)
    """These flags held at its last start."""
    rights: Rights = field(default_factory=Rights)

    progress: str = ""
    """The source is busy with this before the session can be used."""
    fault: Failure | None = None
    untrusted: list[str] = field(default_factory=list)
    """These are the folder's hook and MCP files, while the user is asked about them."""
    notices: list[str] = field(default_factory=list)
    damaged_lines: list[int] = field(default_factory=list)
    max_credits: float | None = None
    max_tokens: int | None = None
    max_workers: int | None = None
    moment: Moment | None = None

    memo: Any = None
    """`facts` keeps here what it has worked out from this version."""

    def __post_init__(self) -> None:
        self.parent = Agent(PARENT, "parent", Log(self.log_store))

    @classmethod
    def starting_with(cls, tasks: TaskFile | None, now: float, **fields: Any) -> "Run":
        """Return a new run. A task file's plan is up for review from the start, before there is any runtime."""
        run = cls(**fields)
        if tasks:
            run.tasks = tasks
            run.plan = tasks.plan
            run.plan_text = tasks.text
            run.revisions = [Revision(tasks.text, tasks.plan)]
            run.goal = tasks.title
            run.mode = "plan"
            run.at = now
            run.began = now
            run.notices = [f"Read as {tasks.format}.", *tasks.notes, *tasks.faults]
        return run

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "memo": None}

    def advance(self, to: float = 0) -> None:
        """Move the clock on, even if timestamps are equal or wrong, so that times keep the events' order."""
        self.at = to if to > self.at else self.at + TICK

    def agent(self, agent_id: str) -> Agent:
        return self.workers.get(agent_id, self.parent)

    @property
    def agents(self) -> list[Agent]:
        return [self.parent, *self.workers.values()]

    def commands_of(self, todo: str) -> tuple[str, ...]:
        """Return the commands that make up the todo's check."""
        if todo not in self.plan.todos:
            return ()
        description = self.plan.todos[todo].description
        if check := self.checks.get(todo):
            return commands_for(check.required, description, self.check_each, check.declined)
        return commands_for((), description, self.check_each, ())

    def needs_review(self, todo: str) -> bool:
        return self.team.reviews and todo not in self.done_unreviewed

    def check_state(self, todo: str) -> CheckState:
        """Return the todo's verdict. A pass is none for a command that was not among those that passed."""
        check = self.checks.get(todo)
        if check is None:
            return ""
        if check.state != "passed":
            return check.state
        all_have_passed = all(is_among(command, check.last_pass) for command in self.commands_of(todo))
        is_approved = check.review.approved or not self.needs_review(todo)
        return "passed" if all_have_passed and is_approved else ""

    def has_expired(self, todo: str) -> bool:
        """Say whether files have changed since the todo's check passed."""
        if self.check_state(todo) != "passed" or not self.checks[todo].last_pass:
            return False
        return self.checks[todo].files != self.files.version

    def is_dropped(self, todo: str) -> bool:
        """Say whether the user has taken the todo back. It then counts neither as done nor as left to do."""
        return todo in self.taken_back and self.plan.status(todo) not in ("done", "missing")

    def is_finished(self, todo: str) -> bool:
        """Say whether the todo's changes can be committed. If another todo has removed them, both go in together."""
        if self.is_dropped(todo):
            return self.plan.status(self.taken_back[todo].removal) == "done"
        return self.plan.status(todo) == "done"

    @property
    def dropped(self) -> list[str]:
        return [todo for todo in self.taken_back if self.is_dropped(todo)]

    @property
    def accepted(self) -> list[str]:
        """Return the todos that are done because the user has accepted them."""
        done = [todo for todo in self.checks if self.plan.status(todo) == "done"]
        return [todo for todo in done if self.check_state(todo) == "accepted"]

    @property
    def wanted(self) -> int:
        """Count the todos that are not dropped."""
        return len(self.plan.todos) - len(self.dropped)

    @property
    def has_todos_left(self) -> bool:
        return self.plan.done < self.wanted

    def missed_the_final_round(self, todo: str) -> bool:
        """Say whether all todos are done, and agents have changed files since this one's check passed."""
        if self.has_todos_left or not self.has_expired(todo):
            return False
        return any(version > self.checks[todo].files for version in self.files.by_agent.values())

    @property
    def current_verdict_of_check(self) -> Verdict:
        """Return how `--check` went on the files as they are now, or nothing if it has not run on them."""
        check = self.check
        if check is None or check.files != self.files.version:
            return ""
        if check.passed:
            return "passed"
        return "failed" if check.failed else ""

    @property
    def branch_is_current(self) -> bool:
        """Say whether there is a branch, and no agent's change has been made or taken back since."""
        if self.branch is None:
            return False
        changes = [*self.files.by_agent.values(), self.files.by_others.get(A_REVERT, 0)]
        return max(changes) <= self.branch.files

    @property
    def paused_seconds(self) -> float:
        """Sum up the pauses that have ended."""
        return sum(one.ended - one.began for one in self.past_pauses)

    @property
    def current_model(self) -> str:
        if self.model or self.account is None:
            return self.model
        return self.account.model

    @property
    def quota_warning(self) -> str:
        return self.quota.warning if self.quota else ""

    @property
    def cap(self) -> int:
        return self.max_workers or RUNTIME_CAP

    @property
    def stage(self) -> str:
        """Return `goal`, `planning`, or the action that the work is done under."""
        if not self.began:
            return "goal"
        if self.mode == "plan":
            return "planning"
        if self.action:
            return self.action
        if any(worker.link.todos for worker in self.workers.values()):
            return "autopilot_fleet"
        return self.mode

    @property
    def carrying_out(self) -> bool:
        return self.stage not in ("goal", "planning", "exit_only")

    @property
    def reviewable(self) -> bool:
        """Say whether a plan waits for approval, or lies ready with nobody at work on it."""
        if self.approval is not None:
            return True
        if not self.settled:
            return False
        if self.tasks is not None and self.stage == "planning" and not self.fault:
            return True
        has_plan = bool(self.plan_text or self.plan.todos)
        return has_plan and self.alive and self.stage in ("planning", "exit_only")

    @property
    def undoable_take_back(self) -> str | None:
        """Return the todo that was taken back last, unless a todo has been edited since or an agent removes it."""
        last = next(reversed(self.taken_back), None)
        if last is None or self.taken_back[last].removal or self.taken_back[last].todo_edits < len(self.edits):
            return None
        return last

    @property
    def closing_words(self) -> str:
        if self.summary:
            return self.summary
        return self.parent.reply if self.parent.replied_at > self.prompted_at else ""

    @property
    def goals(self) -> list[Goal]:
        """Return the earlier goals, and then the present one."""
        text = self.goal.removeprefix(_FLEET_NOTE)
        began_at = self.earlier_goals[-1].ended_at if self.earlier_goals else 0
        return [*self.earlier_goals, Goal(text, self.heading, self.plan_summary, self.plan_text, began_at)]

    @property
    def heading(self) -> str:
        first_line = self.plan_text.lstrip()[:300].partition("\n")[0]
        if first_line.startswith("#"):
            return first_line.lstrip("# ")
        title = self.goal if self.earlier_goals else self.title  # The runtime names a session after its first goal.
        return one_line((title or self.goal).removeprefix(_FLEET_NOTE), 200)
