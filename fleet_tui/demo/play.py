"""A scripted parent and scripted workers. Each reply follows from the conversation alone, so a resume works."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fleet_tui.core.messages import REVIEWED
from fleet_tui.demo.server import Call, Reply

READY = (
    "SELECT 'ready:' || hex(id) AS todo FROM todos t WHERE status = 'pending' AND NOT EXISTS ("
    "SELECT 1 FROM todo_deps d JOIN todos p ON p.id = d.depends_on WHERE d.todo_id = t.id AND p.status != 'done') "
    "UNION ALL SELECT 'busy:' FROM todos WHERE status = 'in_progress'"
)
SCRIPTED = "I am a scripted model, so I cannot act on that."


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


@dataclass(frozen=True)
class Job:
    """A todo, and what its worker replies, turn by turn. Paths are relative to the working directory."""

    id: str
    title: str
    description: str = ""
    needs: tuple[str, ...] = ()
    steps: tuple[Reply, ...] = ()
    task: dict[str, str] = field(default_factory=dict)
    """Arguments of the `task` call that differ from the usual."""


@dataclass(frozen=True)
class Story:
    title: str
    plan: str
    jobs: tuple[Job, ...]
    afterthought: Job
    """What the first feedback adds to the plan."""
    opening: tuple[Reply, ...] = ()
    rate: float = 0
    closing: str = ""
    sleeps: bool = False
    """The parent ends its turn while workers run, and does not wait for them in `read_agent`."""


def notes_job(todo: str) -> Job:
    """For a todo that the user added."""
    note = create("notes-" + re.sub(r"\W+", "-", todo) + ".md", f"# {todo}\n")
    steps = Reply("My script has no part for this todo, so I leave a note.", (note,)), Reply("", (mark("done", todo),))
    return Job(todo, todo, steps=(*steps, Reply("Left a note.")))


def second_look(job: Job) -> Job:
    """For a todo whose changes the user commented on."""
    steps = Reply(f"{SCRIPTED} The code stays as it is.", (mark("done", job.id),)), Reply("I changed nothing.")
    return replace(job, description=REVIEWED, steps=steps)


class Conversation:
    def __init__(self, request: dict[str, Any]) -> None:
        self.tools = {tool[tool["type"]]["name"] for tool in request.get("tools") or ()}
        self.turns: list[tuple[str, str]] = []
        self.calls: list[Call] = []
        for message in request["messages"]:
            content = message.get("content") or ""
            text = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
            if not text.startswith("<session_limits_status>"):
                self.turns.append((message["role"], text))
            functions = [call["function"] for call in message.get("tool_calls") or ()]
            self.calls += [Call(function["name"], json.loads(function["arguments"])) for function in functions]
        owned = re.search(r"You own the todo `(.+?)`", self.said("user")[0], re.DOTALL)
        self.todo = owned[1] if owned else None
        self.cwd = self.find(r"Current working directory: (.+)")

    def said(self, *roles: str) -> list[str]:
        return [text for role, text in self.turns if role in roles]

    def find(self, pattern: str) -> str:
        match = re.search(pattern, "\n".join(text for _, text in self.turns))
        return match[1].strip() if match else ""

    def made(self, tool: str) -> list[dict[str, Any]]:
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
        """The call whose result is the last thing said."""
        return self.calls[-1] if self.turns[-1][0] == "tool" else None


class Play:
    def __init__(self, story: Story) -> None:
        self.story = story

    def __call__(self, request: dict[str, Any]) -> Reply:
        talk = Conversation(request)
        if talk.todo is not None:
            reply = self.worker(self.job(talk.todo, talk), talk)
        else:
            reply = self.planner(talk) if talk.planning else self.parent(talk)
        calls = [
            Call(tool, {**given, "path": str(Path(talk.cwd, given["path"]))} if "path" in given else given)
            for tool, given in reply.calls
        ]
        if "powershell" in talk.tools:
            calls = [call._replace(tool="powershell") if call.tool == "bash" else call for call in calls]
        return replace(reply, calls=tuple(calls), rate=reply.rate or self.story.rate)

    def job(self, todo: str, talk: Conversation) -> Job:
        job = next((job for job in (*self.story.jobs, self.story.afterthought) if job.id == todo), notes_job(todo))
        last_word = next((text for text in reversed(talk.said("user")) if todo in text), "")
        return second_look(job) if REVIEWED in last_word else job

    def worker(self, job: Job, talk: Conversation) -> Reply:
        turn = len(talk.said("assistant"))
        return job.steps[turn] if turn < len(job.steps) else Reply(f"Noted. {SCRIPTED}")

    def planner(self, talk: Conversation) -> Reply:
        story, asked = self.story, len(talk.made("exit_plan_mode"))
        path = talk.find(r"Save the plan to: (.+)")
        if (turn := len(talk.said("assistant"))) < len(story.opening):
            return story.opening[turn]
        if turn == len(story.opening):
            return Reply("Here is the plan, with its todos.", (create(path, story.plan), _insert(*story.jobs)))
        if asked == 1 and talk.calls[-1].tool == "exit_plan_mode":
            job, last = story.afterthought, story.plan.rstrip("\n").rpartition("\n")[2]
            edit = Call("edit", {"path": path, "old_str": last, "new_str": f"{last}\n- **{job.id}**: {job.title}."})
            return Reply(f"{SCRIPTED} My script adds a todo instead: {job.id}.", (edit, _insert(job)))
        ask = Call(
            "exit_plan_mode", {"summary": f"{story.title}, in small todos.", "recommendedAction": "autopilot_fleet"}
        )
        return Reply("The plan is ready for your review.", (ask,))

    def parent(self, talk: Conversation) -> Reply:
        answered, last = talk.answered, talk.turns[-1][1]
        if "without automatic execution" in last:
            return Reply("The plan is saved. Say when to start.")
        if self.story.jobs and not any("INSERT" in made["query"] for made in talk.made("sql")):
            return Reply("Splitting the work into todos.", (_insert(*self.story.jobs),))
        if answered and answered.tool == "task_complete":
            return Reply("That is all.")
        fleet = any("You are now in fleet mode" in text for text in talk.said("user", "tool"))
        if not fleet and (step := self._own_step(talk)):
            return step
        if not (answered and answered.arguments.get("query") == READY):
            return Reply("", (sql("Find ready todos", READY),))
        ready = [self.job(bytes.fromhex(code).decode(), talk) for code in re.findall(r"ready:([0-9A-F]+)", last)]
        if ready and not fleet:
            return Reply(f"Next: {ready[0].title}.", (mark("in_progress", ready[0].id),))
        if ready:
            claim = mark("in_progress", *(job.id for job in ready))
            return Reply(f"Starting {', '.join(job.id for job in ready)}.", (claim, *map(_dispatch, ready)))
        return Reply("The workers are running.") if self.story.sleeps and "busy:" in last else self._collect(talk)

    def _own_step(self, talk: Conversation) -> Reply | None:
        """With no fleet the parent plays each worker's part itself, up to the last step that calls a tool."""
        for place in reversed(range(len(talk.calls))):
            if claim := re.search(
                r"'in_progress' WHERE id IN \('(.+)'\)", talk.calls[place].arguments.get("query", "")
            ):
                made = len(talk.calls) - place - 1
                for step in self.job(claim[1].replace("''", "'"), talk).steps:
                    if made <= 0 and step.calls:
                        return step
                    made -= len(step.calls)
                break
        return None

    def _collect(self, talk: Conversation) -> Reply:
        started = [text for text in talk.said("tool") if "background" in text[:80]]
        read = {made["agent_id"] for made in talk.made("read_agent")}
        if unread := [agent for agent in re.findall(r"agent_id: ([\w-]+)", "\n".join(started)) if agent not in read]:
            return Reply("", (Call("read_agent", {"agent_id": unread[0], "wait": True, "timeout": 180}),))
        done = Call("task_complete", {"summary": self.story.closing or "Nothing is left that can run."})
        return Reply("No todo is ready any more.", (done,) if "task_complete" in talk.tools else ())


def _insert(*jobs: Job) -> Call:
    rows = ", ".join(f"({quote(job.id)}, {quote(job.title)}, {quote(job.description)})" for job in jobs)
    edges = ", ".join(f"({quote(job.id)}, {quote(needed)})" for job in jobs for needed in job.needs)
    query = f"INSERT INTO todos (id, title, description) VALUES {rows};"
    return sql(
        "Record the todos", query + f" INSERT INTO todo_deps (todo_id, depends_on) VALUES {edges};" * bool(edges)
    )


def _dispatch(job: Job) -> Call:
    prompt = (
        f"You own the todo `{job.id}`: {job.title}.\n{job.description}\n"
        f"When it is finished and checked: UPDATE todos SET status = 'done' WHERE id = {quote(job.id)}"
    )
    usual = {"name": job.id, "description": job.title, "agent_type": "general-purpose", "mode": "background"}
    return Call("task", {**usual, "prompt": prompt, **job.task})
