"""A scripted parent and scripted workers. Each reply follows from the conversation alone, so a resume works."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from fleet_tui.core.messages import REVIEWED
from fleet_tui.demo.server import Call, Reply

READY = (
    "SELECT 'ready:' || hex(id) AS todo FROM todos t WHERE status = 'pending' AND NOT EXISTS ("
    "SELECT 1 FROM todo_deps d JOIN todos p ON p.id = d.depends_on WHERE d.todo_id = t.id AND p.status != 'done') "
    "UNION ALL SELECT 'busy:' FROM todos WHERE status = 'in_progress'"
)
SCRIPTED = "I am a scripted model, so I cannot act on that."
_CLAIM = re.compile(r"'in_progress' WHERE id IN \('(.+)'\)")


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql(description: str, query: str) -> Call:
    return Call("sql", {"description": description, "query": query})


def mark(status: str, *todos: str) -> Call:
    ids = ", ".join(map(quote, todos))
    return sql(f"Mark {', '.join(todos)} {status}", f"UPDATE todos SET status = '{status}' WHERE id IN ({ids})")


def create(path: str, text: str) -> Call:
    return Call("create", {"path": path, "file_text": text})


def shell(command: str) -> Call:
    return Call("bash", {"command": command, "description": "Check the work"})


def verdict(*, approved: bool, findings: str = "") -> Call:
    return Call("verdict", {"approved": approved, "findings": findings})


@dataclass(frozen=True)
class Job:
    """A todo, and what its worker replies, turn by turn. Paths are relative to the working directory."""

    id: str
    title: str
    description: str = ""
    needs: tuple[str, ...] = ()
    steps: tuple[Reply, ...] = ()
    task: dict[str, str] = field(default_factory=dict)
    """These arguments of the `task` call differ from the usual."""


@dataclass(frozen=True)
class Story:
    title: str
    plan: str
    jobs: tuple[Job, ...]
    afterthought: Job
    """The user's first feedback adds this to the plan."""
    opening: tuple[Reply, ...] = ()
    rate: float = 0
    closing: str = ""
    sleeps: bool = False
    """The parent ends its turn while workers run, and does not wait for them in `read_agent`."""


def notes_job(todo: str) -> Job:
    """Return the job for a todo that the user added."""
    name = re.sub(r"\W+", "-", todo)
    note = create(f"notes-{name}.md", f"# {todo}\n")
    steps = (
        Reply("My script has no part for this todo, so I leave a note.", (note,)),
        Reply("", (mark("done", todo),)),
        Reply("Left a note."),
    )
    return Job(todo, todo, steps=steps)


def second_look(job: Job) -> Job:
    """Return the job for a todo whose changes the user commented on."""
    steps = (
        Reply(f"{SCRIPTED} The code stays as it is.", (mark("done", job.id),)),
        Reply("I changed nothing."),
    )
    return replace(job, description=REVIEWED, steps=steps)


class Turn(NamedTuple):
    role: str
    text: str


class Conversation:
    """What one request to the model holds."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.tools = {tool[tool["type"]]["name"] for tool in request.get("tools") or ()}
        self.turns: list[Turn] = []
        self.calls: list[Call] = []
        for message in request["messages"]:
            text = _text_of(message)
            if not text.startswith("<session_limits_status>"):
                self.turns.append(Turn(message["role"], text))
            for call in message.get("tool_calls") or ():
                function = call["function"]
                self.calls.append(Call(function["name"], json.loads(function["arguments"])))
        first_prompt = self.said("user")[0]
        owned = re.search(r"You own the todo `(.+?)`", first_prompt, re.DOTALL)
        self.todo = owned[1] if owned else None
        """It is None in the parent's conversation."""
        self.cwd = self.find(r"Current working directory: (.+)")

    def said(self, *roles: str) -> list[str]:
        return [turn.text for turn in self.turns if turn.role in roles]

    def find(self, pattern: str) -> str:
        """Return what the pattern's group captures where it first matches, or nothing."""
        match = re.search(pattern, "\n".join(turn.text for turn in self.turns))
        return match[1].strip() if match else ""

    def made(self, tool: str) -> list[dict[str, Any]]:
        """Return the arguments of each call that was made of a tool."""
        return [call.arguments for call in self.calls if call.tool == tool]

    @property
    def planning(self) -> bool:
        for role, text in reversed(self.turns):
            if role == "tool" and text.startswith("Plan approved"):
                return False
            if role == "user" and "<current_datetime>" in text:
                return "[[PLAN]]" in text
        return False

    @property
    def answered(self) -> Call | None:
        """Return the call whose result is the last thing said."""
        return self.calls[-1] if self.turns[-1].role == "tool" else None


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return " ".join(part.get("text", "") for part in content)


class Play:
    """Answers each request to the model with the next reply of a story."""

    def __init__(self, story: Story) -> None:
        self.story = story

    def __call__(self, request: dict[str, Any]) -> Reply:
        talk = Conversation(request)
        if "verdict" in talk.tools:
            reply = Reply("", (verdict(approved=True),))
        elif talk.todo is not None:
            reply = self.worker(self.job(talk.todo, talk), talk)
        elif talk.planning:
            reply = self.planner(talk)
        else:
            reply = self.parent(talk)
        calls = tuple(_fitted(call, talk) for call in reply.calls)
        return replace(reply, calls=calls, rate=reply.rate or self.story.rate)

    def job(self, todo: str, talk: Conversation) -> Job:
        scripted = [job for job in (*self.story.jobs, self.story.afterthought) if job.id == todo]
        job = scripted[0] if scripted else notes_job(todo)
        about_todo = [text for text in talk.said("user") if todo in text]
        if about_todo and REVIEWED in about_todo[-1]:
            return second_look(job)
        return job

    def worker(self, job: Job, talk: Conversation) -> Reply:
        turn = len(talk.said("assistant"))
        if turn < len(job.steps):
            return job.steps[turn]
        return Reply(f"Noted. {SCRIPTED}")

    def planner(self, talk: Conversation) -> Reply:
        story = self.story
        path = talk.find(r"Save the plan to: (.+)")
        turn = len(talk.said("assistant"))
        if turn < len(story.opening):
            return story.opening[turn]
        if turn == len(story.opening):
            return Reply("Here is the plan, with its todos.", (create(path, story.plan), insert(*story.jobs)))
        got_first_feedback = len(talk.made("exit_plan_mode")) == 1 and talk.calls[-1].tool == "exit_plan_mode"
        if got_first_feedback:
            return self._add_afterthought(path)
        arguments = {"summary": f"{story.title}, in small todos.", "recommendedAction": "autopilot_fleet"}
        return Reply("The plan is ready for your review.", (Call("exit_plan_mode", arguments),))

    def _add_afterthought(self, plan_path: str) -> Reply:
        job = self.story.afterthought
        last_line = self.story.plan.rstrip("\n").rpartition("\n")[2]
        new_line = f"- **{job.id}**: {job.title}."
        edit = Call("edit", {"path": plan_path, "old_str": last_line, "new_str": f"{last_line}\n{new_line}"})
        return Reply(f"{SCRIPTED} My script adds a todo instead: {job.id}.", (edit, insert(job)))

    def parent(self, talk: Conversation) -> Reply:
        answered = talk.answered
        if "without automatic execution" in talk.turns[-1].text:
            return Reply("The plan is saved. Say when to start.")
        if self.story.jobs and not any("INSERT" in arguments["query"] for arguments in talk.made("sql")):
            return Reply("Splitting the work into todos.", (insert(*self.story.jobs),))
        if answered and answered.tool == "task_complete":
            return Reply("That is all.")
        in_fleet = any("You are now in fleet mode" in text for text in talk.said("user", "tool"))
        if not in_fleet:
            step = self._own_step(talk)
            if step:
                return step
        if answered and answered.arguments.get("query") == READY:
            return self._start_ready(talk, in_fleet)
        return Reply("", (sql("Find ready todos", READY),))

    def _start_ready(self, talk: Conversation, in_fleet: bool) -> Reply:
        """Act on the answer to the query for ready todos."""
        rows = talk.turns[-1].text
        todos = [bytes.fromhex(code).decode() for code in re.findall(r"ready:([0-9A-F]+)", rows)]
        jobs = [self.job(todo, talk) for todo in todos]
        if jobs and in_fleet:
            dispatches = [_dispatch(job) for job in jobs]
            return Reply(f"Starting {', '.join(todos)}.", (mark("in_progress", *todos), *dispatches))
        if jobs:
            return Reply(f"Next: {jobs[0].title}.", (mark("in_progress", jobs[0].id),))
        if self.story.sleeps and "busy:" in rows:
            return Reply("The workers are running.")
        return self._collect(talk)

    def _own_step(self, talk: Conversation) -> Reply | None:
        """Return the next step of the todo that the parent claimed last.

        With no fleet the parent plays each worker's part itself, up to the last step that calls a tool.
        """
        for calls_since, call in enumerate(reversed(talk.calls)):
            if claim := _CLAIM.search(call.arguments.get("query", "")):
                todo = claim[1].replace("''", "'")
                return _step_after(self.job(todo, talk), calls_since)
        return None

    def _collect(self, talk: Conversation) -> Reply:
        """Wait for the next worker that has not been read yet, or else end the work."""
        starts = [text for text in talk.said("tool") if "background" in text[:80]]
        read = {arguments["agent_id"] for arguments in talk.made("read_agent")}
        for agent in re.findall(r"agent_id: ([\w-]+)", "\n".join(starts)):
            if agent not in read:
                return Reply("", (Call("read_agent", {"agent_id": agent, "wait": True, "timeout": 180}),))
        calls = []
        if "task_complete" in talk.tools:
            summary = self.story.closing or "Nothing is left that can run."
            calls.append(Call("task_complete", {"summary": summary}))
        return Reply("No todo is ready any more.", tuple(calls))


def _step_after(job: Job, calls_made: int) -> Reply | None:
    """Return the job's next step that calls a tool, once so many of its calls have been made."""
    calls_before = 0
    for step in job.steps:
        if step.calls and calls_before >= calls_made:
            return step
        calls_before += len(step.calls)
    return None


def _fitted(call: Call, talk: Conversation) -> Call:
    """Fit a call to the session: make its path absolute, and use the shell that the session has."""
    tool, arguments = call
    if "path" in arguments:
        arguments = {**arguments, "path": str(Path(talk.cwd, arguments["path"]))}
    if tool == "bash" and "powershell" in talk.tools:
        tool = "powershell"
    return Call(tool, arguments)


def insert(*jobs: Job) -> Call:
    rows = [f"({quote(job.id)}, {quote(job.title)}, {quote(job.description)})" for job in jobs]
    edges = [f"({quote(job.id)}, {quote(needed)})" for job in jobs for needed in job.needs]
    query = f"INSERT INTO todos (id, title, description) VALUES {', '.join(rows)};"
    if edges:
        query += f" INSERT INTO todo_deps (todo_id, depends_on) VALUES {', '.join(edges)};"
    return sql("Record the todos", query)


def _dispatch(job: Job) -> Call:
    prompt = (
        f"You own the todo `{job.id}`: {job.title}.\n{job.description}\n"
        f"When it is finished and checked: UPDATE todos SET status = 'done' WHERE id = {quote(job.id)}"
    )
    usual = {"name": job.id, "description": job.title, "agent_type": "general-purpose", "mode": "background"}
    return Call("task", {**usual, "prompt": prompt, **job.task})
