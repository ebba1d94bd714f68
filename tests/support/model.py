"""The demo's scripted model, with what tests need besides: stories in a line, gates, faults and a record."""

import json
import threading
from collections import defaultdict
from dataclasses import replace

from fleet_tui.core.check_lines import with_check
from fleet_tui.demo.play import Conversation, Job, Play, Story, create, insert, mark, shell, verdict
from fleet_tui.demo.server import Call, Reply


def foreground(command):
    """Left to itself, the runtime moves a command to the background after 30 seconds, which a slow machine may need."""
    call = shell(command)
    return call._replace(arguments={**call.arguments, "initial_wait": 120})


def job(name, *needs, title=None, file=None, run=None, outcome="done", say="Working.", check="", **task):
    """`outcome` is done, blocked, forget (never marks its todo) or fail (the provider refuses)."""
    steps = [Reply(say, (create(file or f"{name}.txt", f"{name}\n"),))]
    steps += [Reply("Checking.", (foreground(run),))] if run else []
    steps += [Reply("provider says no", status=400)] if outcome == "fail" else []
    steps += [Reply("", (mark(outcome, name),))] if outcome in ("done", "blocked") else []
    steps.append(Reply("The credentials are missing." if outcome == "blocked" else f"Finished {name}."))
    return Job(name, title or f"Do {name}", with_check(f"All about {name}.", check), needs, tuple(steps), task)


def story(*jobs, **more):
    plan = "# Ship it\n\n" + "".join(f"- **{one.id}**: {one.title}\n" for one in jobs)
    return Story("Ship it", plan, jobs, job("changelog"), **more)


DIAMOND = story(
    job("schema"),
    job("api", "schema", run="echo checked > api.log"),
    job("api-client", "schema"),
    job("docs", "schema"),
    job("e2e", "api", "api-client"),
)
HOSTILE = "[@click=app.quit]x[/] [/nope] \x1b[2J\x1b]0;title\x07 日本語"
TROUBLE = story(
    job("staging", outcome="blocked"),
    job("refunds", outcome="fail"),
    job("invoices", outcome="forget"),
    job("keys", file="settings.txt"),
    job("limits", file="settings.txt"),
    job("labels", title="Résumé [bold red]labels[/] 請求書 it's", say=HOSTILE),
    job("rollout", "staging", "labels"),
)


class Model:
    def __init__(self):
        self.story = story(job("one"))
        self.heard = defaultdict(list)
        """The messages of each request as JSON, by todo; the parent's under None."""
        self.requests = []
        self.override = lambda talk: None
        self.usage = None
        self.fault = None
        """While it is set, it is the reply to every call."""
        self.refused = []
        """It has the todo of each call that met the fault."""
        self.reviews = []
        """It has the conversation of each call that a reviewer made."""
        self.reviewer = lambda talk: Reply("", (verdict(approved=True),))
        self._gates = {}
        self._next_replies = []

    def hold(self, *todos, turn=1):
        """Keep these todos' workers waiting for their reply at this turn, until released."""
        for todo in todos:
            self._gates[todo] = turn, threading.Event()

    def release(self, *todos):
        for todo in todos or list(self._gates):
            self._gates.pop(todo)[1].set()

    def waiting(self, todo):
        return len(self.heard[todo]) > self._gates[todo][0]

    def recast(self, *jobs):
        """Give these todos' next workers other steps."""
        new = {one.id: one for one in jobs}
        self.story = replace(self.story, jobs=tuple(new.get(one.id, one) for one in self.story.jobs))

    def reply_once(self, *replies):
        """Have the parent give these replies next, before it returns to its script."""
        self._next_replies += replies

    def plan_further(self, title, *jobs):
        """Have the parent answer the next goal with a plan of these todos."""
        self.story = replace(self.story, jobs=(*self.story.jobs, *jobs))
        asking = Call("exit_plan_mode", {"summary": title, "recommendedAction": "autopilot_fleet"})
        self.reply_once(Reply("", (insert(*jobs),)), Reply("", (asking,)))

    def told(self, text, todo=None):
        return any(json.dumps(text)[1:-1] in request for request in self.heard[todo])

    def __call__(self, request):
        talk = Conversation(request)
        self.requests.append(request)
        if "verdict" in talk.tools:
            self.reviews.append(talk)
            return replace(self.fault or self.reviewer(talk), usage=self.usage)
        self.heard[talk.todo].append(json.dumps(request["messages"]))
        turn, gate = self._gates.get(talk.todo, (None, None))
        if turn == len(talk.said("assistant")):
            gate.wait()
        if fault := self.fault:
            self.refused.append(talk.todo)
            return fault
        if self._next_replies and talk.todo is None:
            return self._next_replies.pop(0)
        return replace(self.override(talk) or Play(self.story)(request), usage=self.usage)
