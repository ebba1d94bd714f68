"""Made-up session records, written event by event."""

import json
from datetime import UTC, datetime

import anyio

from fleet_tui.core import commands, events, fold, updates
from fleet_tui.core.account import ModelOffer
from fleet_tui.core.change import Change
from fleet_tui.core.state import Run
from fleet_tui.demo.play import quote
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.replay import Replay
from fleet_tui.session.source import Source

START = 1_780_000_000
CWD = "/work/shop"


def _sql_row(*values):
    return f"({', '.join(map(quote, values))})"


class Record:
    """Most methods return the record, so that calls can be chained. `by` names the worker that acts."""

    def __init__(self, cwd=CWD, goal="Ship the orders API"):
        self.events = []
        self.cwd = cwd
        self.now = START
        self.emit("session.start", sessionId="5e55-10n", context={"cwd": cwd})
        if goal:
            self.emit("user.message", content=goal)

    def emit(self, kind, by=None, **data):
        self.now += 1
        envelope = {"id": f"e{self.now}", "timestamp": datetime.fromtimestamp(self.now, UTC).isoformat()}
        if by:
            data["parentToolCallId"] = f"call_{by}"
            envelope["agentId"] = f"agent_{by}"
        self.events.append({"type": kind, "data": data, **envelope})
        return self

    def begin(self, tool, by=None, call=None, **arguments):
        """Start a tool call, and return its id."""
        call = call or f"t{self.now}"
        self.emit("tool.execution_start", by, toolCallId=call, toolName=tool, arguments=arguments)
        return call

    def tool(self, tool, by=None, error=None, content="ok", detail="", **arguments):
        call = self.begin(tool, by, **arguments)
        if error:
            outcome = {"error": {"message": error}}
        else:
            outcome = {"result": {"content": content, "detailedContent": detail}}
        return self.emit("tool.execution_complete", by, toolCallId=call, success=not error, **outcome)

    def sql(self, query, by=None, **more):
        return self.tool("sql", by, description="Track todos", query=query, **more)

    def plan(self, **needs):
        """Add a todo for each keyword. Its value names the todos that it depends on, with spaces between them."""
        rows = []
        edges = []
        for todo, dependencies in needs.items():
            rows.append(_sql_row(todo, f"Build the {todo}", f"All about {todo}."))
            edges += [_sql_row(todo, dependency) for dependency in dependencies.split()]
        query = f"INSERT INTO todos (id, title, description) VALUES {', '.join(rows)};"
        if edges:
            query += f"INSERT INTO todo_deps VALUES {', '.join(edges)}"
        return self.sql(query)

    def mark(self, todo, status, by=None):
        return self.sql(f"UPDATE todos SET status = '{status}' WHERE id = {quote(todo)}", by)

    def start(self, name, prompt="Do your part.", worker=None, claim=True, **task):
        worker = worker or name
        if claim:
            self.mark(name, "in_progress")
        call = self.begin("task", call=f"call_{worker}", name=name, prompt=prompt, **{"mode": "background", **task})
        self.emit("subagent.started", toolCallId=call, agentName="general-purpose", model="scripted")
        self.events[-1]["agentId"] = f"agent_{worker}"
        return self.emit("tool.execution_complete", toolCallId=call, success=True, result={"content": "Started."})

    def note(self, note):
        return self.emit("session.info", infoType=note.TOPIC, message=note.message)

    def say(self, text, by=None):
        return self.emit("assistant.message", by, messageId=f"m{self.now}", content=text)

    def write(self, path, by=None, **more):
        diff = f"\ndiff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1,1 +1,2 @@\n-old\n+new\n+newer\n"
        return self.tool("edit", by, detail=diff, path=f"{self.cwd}/{path}", **more)

    def shell(self, command, code, by=None, output="collected 3 items"):
        return self.tool("bash", by, content=f"{output}\n<exited with exit code {code}>", command=command)

    def end(self, worker, error=None, **data):
        if error:
            return self.emit("subagent.failed", toolCallId=f"call_{worker}", error=error, **data)
        return self.emit("subagent.completed", toolCallId=f"call_{worker}", totalTokens=3038, **data)

    def work(self, name):
        """A worker takes the todo, writes a file, marks the todo done and ends."""
        self.start(name).write(f"{name}.py", name)
        return self.mark(name, "done", name).say(f"Finished {name}.", name).end(name)

    def turn(self):
        """The parent answers, and calls no tool."""
        return self.emit("assistant.turn_start").say("That is all.").emit("assistant.turn_end")

    def ask(self, by, **request):
        prompt = {"kind": "write", "canOfferSessionApproval": True} if request["kind"] == "write" else {}
        return self.emit(
            "permission.requested", by, requestId=f"r{self.now}", permissionRequest=request, promptRequest=prompt
        )

    def run(self, alive=False):
        replay = Replay(Run(FileLogStore(), alive=alive))
        for event in self.events:
            replay.feed(events.from_dict(event))
        replay.tables.close()
        if not alive:
            fold.apply(replay.run, updates.CutOff())
        return replay.run

    def lines(self):
        return [json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n" for event in self.events]

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "events.jsonl").write_bytes("".join(self.lines()).encode())
        return folder


def diamond(**more):
    return Record(**more).plan(schema="", api="schema", client="schema", docs="schema", e2e="api client")


def healthy(**more):
    record = diamond(**more)
    for todo in ("schema", "api", "client", "docs", "e2e"):
        record.work(todo)
    return record.turn()


def troubled():
    record = Record().plan(adapter="", staging="", refunds="", invoices="", keys="", rollout="staging adapter")
    for todo in ("adapter", "staging", "refunds", "invoices", "keys"):
        record.start(todo, f"You own `{todo}`.")
    record.write("settings.py", "adapter").shell("pytest -q", 0, "adapter")
    record.mark("adapter", "done", "adapter").end("adapter")
    record.write("settings.py", "keys").shell("pytest -q", 1, "keys", "1 failed")
    record.mark("keys", "done", "keys").end("keys")
    record.mark("staging", "blocked", "staging")
    record.say("The [bold]credentials[/] are missing: 請求書.", "staging").end("staging")
    record.end("refunds", error="500 overloaded")
    record.say("Ported.", "invoices").end("invoices")
    return record.turn()


OFFERS = [ModelOffer("small", 0.33), ModelOffer("large", 3), ModelOffer("huge", 15, disabled=True)]


class Recording(Source):
    """A run that only the test changes. It keeps the commands that it is sent, and carries none out."""

    def __init__(self, run):
        super().__init__(run)
        self.commands = []
        self.answer = self._at_once

    async def _at_once(self, command):
        if isinstance(command, commands.DecideTrust):
            self.emit(updates.TrustAsked(()))
        elif isinstance(command, commands.Reply):
            self.emit(updates.RequestAnswered(command.request))
        elif isinstance(command, commands.EditTodos):
            self.emit(updates.TodosEdited(command.change))
        values = {
            commands.ListModels: OFFERS,
            commands.ListWorkerTypes: [],
            commands.UndoEdit: Change(),
            commands.TryTakeBack: commands.TakeBackTrial(),
            commands.ListFiles: ["README.md", "api/orders.py", "docs/my notes.md"],
            commands.ListSlashCommands: {"release": "Cut a release", "review": "Review the changes"},
            commands.ReadDiff: "@@ -1,2 +1,2 @@\n def total(order):\n-    return 0\n+    return sum(order.lines)\n",
        }
        return values.get(type(command))

    async def serve(self):
        await anyio.sleep_forever()

    async def carry_out(self, command):
        self.commands.append(command)
        return await self.answer(command)
