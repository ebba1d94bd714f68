"""Checks a proposed branch: its last tree and, if asked, each commit with the repository's hooks."""

import shlex
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.branch import BranchCommit, Draft, Finding, Verdict, verdict_of
from fleet_tui.core.checks import TODO_VARIABLE, CommandResult
from fleet_tui.core.errors import Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.core.text import clean, listing, one_line
from fleet_tui.session.branch.proposal import Proposal
from fleet_tui.session.branch.scratch import Scratch
from fleet_tui.session.branch.splitting import Arrangement, Owners, Unit, arranged
from fleet_tui.session.changes import powers
from fleet_tui.session.threads import off_the_loop

COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")
LONGEST_MESSAGE = 100_000


class Command(NamedTuple):
    text: str
    """The user knows it by this."""
    todo: str = ""
    """The command is told of this todo."""
    is_a_hook: bool = False


class Errand(NamedTuple):
    """A command as it is run in the scratch worktree."""

    command: Command
    script: str
    folder: Path
    variables: dict[str, str]


class Wanted(NamedTuple):
    """A command that the branch must pass, and what is known of it from the working folder."""

    todos: tuple[str, ...]
    in_folder: Verdict
    """It is empty unless the command was run on the folder's files as they are now."""


class Rules(NamedTuple):
    check: str
    check_each: str
    secrets: Secrets
    credits_copilot: bool


class Skipped(Exception):
    """The user has stopped the checks."""


RunErrand = Callable[[Errand], Awaitable[CommandResult]]
"""It raises Skipped if the command is stopped."""


class Trials:
    """Runs commands on trees, and each only once. It outlives a proposal, so that a new message costs no new check."""

    def __init__(self, run_errand: RunErrand, env: Mapping[str, str]) -> None:
        self._run_errand = run_errand
        self._env = env
        self._scratch: Scratch | None = None
        self._holds: tuple[str, str | None] | None = None
        self._results: dict[tuple[str, Command], CommandResult] = {}
        self._hook_results: dict[tuple[str, str | None, str, str], tuple[CommandResult, str]] = {}

    def put_away(self) -> None:
        """Remove the scratch worktree. A result that was no pass is forgotten, since the user may mend its cause."""
        if self._scratch:
            self._scratch.remove()
        self._scratch = None
        self._holds = None
        self._results = {key: result for key, result in self._results.items() if result.exit_code == 0}
        self._hook_results = {key: found for key, found in self._hook_results.items() if found[0].exit_code == 0}

    async def _check_out(self, proposal: Proposal, tree: str, committed_tree: str | None) -> Scratch:
        scratch = self._scratch or await off_the_loop(lambda: Scratch(proposal.git, proposal.submodules))
        self._scratch = scratch
        if self._holds != (tree, committed_tree):
            self._holds = None
            await off_the_loop(lambda: scratch.check_out(tree, proposal.name, proposal.base.commit, committed_tree))
            self._holds = (tree, committed_tree)
        return scratch

    async def result(self, proposal: Proposal, tree: str, command: Command) -> CommandResult:
        """Return how the command ends on the tree. It has no exit code if the tree's own code was not what ran."""
        if (tree, command) not in self._results:
            try:
                scratch = await self._check_out(proposal, tree, tree)
            except Failure as failure:
                return CommandResult(command.text, None, str(failure))
            variables = scratch.variables(self._env)
            if command.todo:
                variables[TODO_VARIABLE] = command.todo
            folder = scratch.folder / proposal.run.history.prefix
            result = await self._run_errand(Errand(command, scratch.moved(command.text), folder, variables))
            if stray := scratch.take_stray():
                result = CommandResult(result.command, None, f"Python imported {stray} from your checkout.")
            self._results[tree, command] = result
        return self._results[tree, command]

    async def hook_result(
        self, proposal: Proposal, hook: powers.Hook, trees: tuple[str | None, str], message: str
    ) -> tuple[CommandResult, str]:
        """Run a hook as `git commit` would on the way from the first tree to the second. Return the message too."""
        before, after = trees
        key = (hook.digest, before, after, "" if hook.name == "pre-commit" else message)
        if key not in self._hook_results:
            self._holds = None  # A hook may have changed files.
            scratch = await self._check_out(proposal, after, before)
            self._holds = None
            scratch.message_file.write_bytes(f"{message}\n".encode(errors="replace"))
            arguments = {
                "prepare-commit-msg": [".git/COMMIT_EDITMSG", "message"],
                "commit-msg": [".git/COMMIT_EDITMSG"],
            }
            script = shlex.join([str(hook.path), *arguments.get(hook.name, [])])
            variables = scratch.variables(self._env) | {"GIT_INDEX_FILE": ".git/index", "GIT_EDITOR": ":"}
            command = Command(f"{hook.name} hook", is_a_hook=True)
            result = await self._run_errand(Errand(command, script, scratch.folder, variables))
            scratch.take_stray()
            self._hook_results[key] = (result, _message_in(scratch.message_file))
        result, amended = self._hook_results[key]
        if hook.name == "pre-commit" or result.exit_code != 0:
            return result, message
        return result, amended or message


def _message_in(file: Path) -> str:
    if file.is_symlink() or not file.is_file():
        return ""
    return clean(file.read_bytes()[:LONGEST_MESSAGE].decode(errors="replace")).strip()


def commands_of(run: Run, rules: Rules, todo: str) -> list[Command]:
    """Return a done todo's commands, unless the user has accepted it without them, or it was done before the run."""
    if run.plan.status(todo) != "done" or todo not in run.checks or run.checks[todo].state in ("", "accepted"):
        return []
    commands = []
    for text in run.commands_of(todo):
        if text == run.check_each:
            commands.append(Command(rules.check_each or text, todo))
        else:
            commands.append(Command(text, todo if TODO_VARIABLE in text else ""))
    return commands


def wanted_of(run: Run, rules: Rules) -> dict[Command, Wanted]:
    wanted: dict[Command, Wanted] = {}
    for todo in run.plan.todos:
        for command in commands_of(run, rules, todo):
            so_far = wanted.get(command, Wanted((), ""))
            wanted[command] = Wanted((*so_far.todos, todo), so_far.in_folder or _in_folder(run, todo, command))
    if rules.check:
        so_far = wanted.get(Command(rules.check), Wanted((), ""))
        wanted[Command(rules.check)] = so_far._replace(in_folder=so_far.in_folder or run.current_verdict_of_check)
    return wanted


def _in_folder(run: Run, todo: str, command: Command) -> Verdict:
    check = run.checks[todo]
    if check.files != run.files.version:
        return ""
    if run.check_state(todo) == "passed":
        return "passed"
    return "failed" if check.state == "regressed" and check.command == command.text else ""


class Examination:
    """Works out a proposal's draft, and tells `show` of each step on the way."""

    def __init__(self, proposal: Proposal, rules: Rules, trials: Trials, show: Callable[[Draft], None]) -> None:
        self._proposal = proposal
        self._run = proposal.run
        self._rules = rules
        self._trials = trials
        self._show = show
        self._wanted = wanted_of(proposal.run, rules)
        self.draft = proposal.draft((), ())

    def _update(self, draft: Draft) -> None:
        self.draft = draft
        self._show(self.shown)

    @property
    def shown(self) -> Draft:
        """Return the draft without the secrets that a command may hold."""
        mask = self._rules.secrets.mask
        findings = tuple(one._replace(command=mask(one.command), why=mask(one.why)) for one in self.draft.findings)
        return replace(self.draft, findings=findings, running=mask(self.draft.running))

    async def lay_out(self) -> None:
        """Work out the commits, and run nothing."""
        await self._arrange(await arranged(self._run, self._proposal.units, self._applies))
        findings = [Finding(command.text, wanted.todos, "") for command, wanted in self._wanted.items()]
        self._update(replace(self.draft, findings=tuple(findings)))

    async def check(self, *, each_commit: bool) -> None:
        """Run what has to be run. If the user stops that, the draft keeps what is known by then."""
        hooks = [hook for hook in self._proposal.git.hooks if hook.name in COMMIT_HOOKS]
        trusted = [hook for hook in hooks if hook.digest in self._proposal.git.trusted]
        trusted.sort(key=lambda hook: COMMIT_HOOKS.index(hook.name))
        remarks = []
        try:
            await self._check_the_last_tree()
            if each_commit:
                await self._arrange(await arranged(self._run, self._proposal.units, self._applies_and_passes))
                await self._check_each_commit(trusted)
            elif trusted and self.draft.commits:
                remarks.append(f"{_hooks_in_words(trusted)} did not run. --check-commits runs the hooks.")
        except Skipped:
            if trusted:
                remarks.append(f"{_hooks_in_words(trusted)} did not run on every commit.")
        if planted := [hook for hook in hooks if hook not in trusted]:
            remarks.append(f"{_hooks_in_words(planted)} changed after the run began, and did not run.")
        commits = [one._replace(verdict="", how="") if one.verdict == "checking" else one for one in self.draft.commits]
        findings = [one._replace(verdict="") if one.verdict == "checking" else one for one in self.draft.findings]
        settled = replace(self.draft, commits=tuple(commits), findings=tuple(findings), running="", is_settled=True)
        self._update(replace(settled, remarks=(*settled.remarks, *remarks)))

    # The order of the commits

    async def _applies(self, placed: Owners, unit: Unit) -> bool:
        return await off_the_loop(lambda: self._proposal.splitter.tree_of(placed.union(unit))) is not None

    async def _applies_and_passes(self, placed: Owners, unit: Unit) -> bool:
        """No order helps a command that does not pass on the whole branch, or that cannot be run here."""
        if not await self._applies(placed, unit):
            return False
        tree = self._proposal.tree_of(placed.union(unit))
        hopeless = {finding.command for finding in self.draft.findings if finding.verdict != "passed"}
        for command in self._commands_of(unit):
            if command.text not in hopeless and (await self._finding(tree, command, unit)).verdict == "failed":
                return False
        return True

    async def _arrange(self, arrangement: Arrangement) -> None:
        proposal = self._proposal
        credits_copilot = self._rules.credits_copilot
        commits = await off_the_loop(lambda: proposal.commits(arrangement.units, credits_copilot=credits_copilot))
        remarks = []
        for unit in arrangement.postponed:
            remarks.append(
                f"The commit of {listing(unit)} comes later than it finished: it needs what is now before it."
            )
        for unit in arrangement.joined:
            remarks.append(f"{listing(unit, 8)} share a commit, because they need each other.")
        for unit in proposal.units:
            if len(unit) > 1:
                remarks.append(f"{listing(unit, 8)} share a commit, because their changes cannot be told apart.")
        if accepted := [todo for todo in self._run.accepted if self._run.commands_of(todo)]:
            remarks.append(f"The check of {listing(accepted, 8)} was not run on it: you accepted that without a pass.")
        self.draft = replace(proposal.draft(commits, remarks), findings=self.draft.findings)

    def _commands_of(self, unit: Iterable[str]) -> list[Command]:
        todos = [owner for owner in unit if owner in self._run.plan.todos]
        return list(dict.fromkeys(command for todo in todos for command in commands_of(self._run, self._rules, todo)))

    # Running

    def _announce(self, running: str) -> None:
        self._update(replace(self.draft, running=one_line(running, 200), running_since=time.time()))

    async def _check_the_last_tree(self) -> None:
        findings = [finding._replace(verdict="checking") for finding in self.draft.findings]
        tree = self._proposal.tree
        self.draft = replace(self.draft, findings=tuple(findings))
        for command, wanted in self._wanted.items():  # All run before any is judged, which may need another tree.
            if not (self._proposal.is_the_folders(tree) and wanted.in_folder):
                self._announce(command.text)
                await self._trials.result(self._proposal, tree, command)
        for place, (command, wanted) in enumerate(self._wanted.items()):
            findings[place] = await self._finding(tree, command, wanted.todos)
            self._update(replace(self.draft, findings=tuple(findings)))

    async def _finding(self, tree: str, command: Command, todos: tuple[str, ...]) -> Finding:
        """Before a tree is blamed, the working folder's is tried in the same place."""
        folder_tree = self._proposal.folder.tree
        in_folder = self._wanted[command].in_folder
        finding = Finding(command.text, todos, "passed", fails_in_folder=in_folder == "failed")
        if self._proposal.is_the_folders(tree) and in_folder:
            why = "" if in_folder == "passed" else f"`{one_line(command.text, 200)}` fails in the working folder too."
            return finding._replace(verdict=in_folder, why=why, was_run=False)
        self._announce(command.text)
        result = await self._trials.result(self._proposal, tree, command)
        if result.exit_code == 0:
            return finding
        if result.exit_code is None:
            return finding._replace(verdict="unknown", why=result.how)
        if in_folder == "failed":
            return finding._replace(verdict="failed", why=result.how)
        control = await self._trials.result(self._proposal, folder_tree, command)
        if control.exit_code == 0:
            return finding._replace(verdict="failed", why=result.how)
        files = "the working folder's files"
        if not self._proposal.is_the_folders(folder_tree):
            files = "all that git sees of the working folder"
        why = f"In a scratch worktree it fails even with {files}: {control.how}"
        return finding._replace(verdict="unknown", why=why)

    async def _check_each_commit(self, hooks: list[powers.Hook]) -> None:
        commits = list(self.draft.commits)
        trees = self._proposal.trees(commits)
        for place, commit in enumerate(commits):
            commits[place] = commit._replace(verdict="checking")
            self.draft = replace(self.draft, commits=tuple(commits))
            tree = trees[place + 1]
            checks = [await self._finding(tree, command, commit.owners) for command in self._commands_of(commit.owners)]
            commit, by_hooks = await self._through_hooks(commit, hooks, (trees[place] if place else None, tree))
            commits[place] = _judged(commit, checks, by_hooks)
            known = {(one.command, one.verdict) for one in self.draft.findings if not one.commit}
            news = [
                one for one in checks + by_hooks if one.verdict != "passed" and (one.command, one.verdict) not in known
            ]
            findings = (*self.draft.findings, *(one._replace(commit=commit.subject) for one in news))
            self._update(replace(self.draft, commits=tuple(commits), findings=findings))

    async def _through_hooks(
        self, commit: BranchCommit, hooks: list[powers.Hook], trees: tuple[str | None, str]
    ) -> tuple[BranchCommit, list[Finding]]:
        findings = []
        for hook in hooks:
            await off_the_loop(self._proposal.git.refresh)  # A check may have changed the hook since.
            if hook not in self._proposal.git.hooks:
                findings.append(Finding(f"{hook.name} hook", commit.owners, "unknown", f"{hook.name} has changed."))
                continue
            self._announce(hook.name)
            try:
                result, message = await self._trials.hook_result(self._proposal, hook, trees, commit.message)
                commit = commit._replace(message=message)
            except Failure as failure:
                result = CommandResult(f"{hook.name} hook", None, str(failure))
            finding = Finding(result.command, commit.owners, "passed")
            if result.exit_code != 0:
                finding = finding._replace(verdict="unknown" if result.exit_code is None else "failed", why=result.how)
            findings.append(finding)
        return commit, findings


def _judged(commit: BranchCommit, checks: list[Finding], by_hooks: list[Finding]) -> BranchCommit:
    findings = (*checks, *by_hooks)
    verdict = verdict_of(findings)
    if verdict in ("failed", "unknown"):
        return commit._replace(verdict=verdict, how=next(one.why for one in findings if one.verdict == verdict))
    passed = [words for words, found in (("check", checks), ("hooks", by_hooks)) if found]
    return commit._replace(verdict=verdict, how=", ".join(passed))


def _hooks_in_words(hooks: list[powers.Hook]) -> str:
    noun = "hook" if len(hooks) == 1 else "hooks"
    return f"The repository's {noun} {listing(hook.name for hook in hooks)}"
