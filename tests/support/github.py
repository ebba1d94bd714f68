"""A stand-in for GitHub's Copilot API on loopback, so that the real runtime runs as a signed-in user.

Its shapes and figures are what the pinned runtime accepts. They are no recording of GitHub.
"""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support import chat_wires

TOKEN = "gho_FAKE_stand_in"
LOGIN = "stand-in"
ENTITLEMENT = 300
RESET = "2099-01-01T00:00:00Z"
EFFORTS = ["low", "medium", "high"]
ERROR_CODES = {401: "unauthorized", 402: "quota_exceeded", 429: "user_model_rate_limited"}


class Offer(NamedTuple):
    multiplier: float
    wire: str
    policy: str = "enabled"
    efforts: list[str] | None = EFFORTS


CLAUDE = "claude-sonnet-4.6"
GPT = "gpt-5.4"
COSTLY = "claude-opus-4.6"
DISABLED = "claude-opus-4.7"
WITHOUT_EFFORT = "claude-haiku-4.5"
FREE = "gpt-5-mini"
MODELS = {
    CLAUDE: Offer(1, "/v1/messages"),
    COSTLY: Offer(3, "/v1/messages"),
    DISABLED: Offer(15, "/v1/messages", policy="disabled"),
    WITHOUT_EFFORT: Offer(0.33, "/v1/messages", efforts=None),
    GPT: Offer(1, "/responses"),
    FREE: Offer(0, "/chat/completions"),
}


class ModelCall(NamedTuple):
    model: str
    initiator: str
    """GitHub bills the calls that have `user` here."""
    effort: str | None
    """Only GPT's wire is read for it."""


def _described(name, offer):
    supports = {"streaming": True, "tool_calls": True, "parallel_tool_calls": True, "vision": True}
    if offer.efforts:
        supports["reasoning_effort"] = offer.efforts
    limits = {"max_context_window_tokens": 200_000, "max_prompt_tokens": 168_000, "max_output_tokens": 32_000}
    return {
        "id": name,
        "name": name.replace("-", " ").title(),
        "model_picker_enabled": True,
        "supported_endpoints": [offer.wire],
        "capabilities": {"type": "chat", "family": name, "supports": supports, "limits": limits},
        "policy": {"state": offer.policy, "terms": "None."},
        "billing": {"is_premium": offer.multiplier > 0, "multiplier": offer.multiplier},
    }


class GitHub(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bills_credits = False
        """Each call costs one AI credit. Otherwise the account is billed in premium requests."""
        self.percent_left = 60.0
        self.reset = RESET
        self.accepts_token = True
        self.models = dict(MODELS)
        self.calls = []

    @property
    def environment(self):
        return {
            "COPILOT_API_URL": self.url,
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_DEBUG_GITHUB_API_URL": self.url,
            "COPILOT_GITHUB_TOKEN": TOKEN,
        }

    @property
    def premium_requests(self):
        """What GitHub would bill for the calls so far."""
        return sum(MODELS[call.model].multiplier for call in self.calls if call.initiator == "user")

    def disable(self, model):
        self.models[model] = MODELS[model]._replace(policy="disabled")

    def remove(self, model):
        del self.models[model]

    def account(self):
        quota = {
            "entitlement": ENTITLEMENT,
            "remaining": int(ENTITLEMENT * self.percent_left / 100),
            "percent_remaining": self.percent_left,
            "unlimited": False,
            "overage_permitted": False,
            "overage_count": 0,
        }
        return {
            "login": LOGIN,
            "id": 1,
            "copilot_plan": "individual_pro",
            "token_based_billing": self.bills_credits,
            "endpoints": {"api": self.url, "telemetry": self.url},
            "quota_reset_date_utc": self.reset,
            "quota_snapshots": {"premium_interactions": quota},
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.server.accepts_token:
            self._refuse(401, "unauthorized: token expired")
        elif path in ("/user", "/copilot_internal/user"):
            self._send_json(200, self.server.account())
        elif path == "/models":
            self._send_json(200, {"data": [_described(name, offer) for name, offer in self.server.models.items()]})
        elif path == "/models/session":
            choice = {"selected_model": GPT, "available_models": [GPT]}
            self._send_json(200, {**choice, "session_token": "FAKE", "expires_at": int(time.time()) + 3600})
        elif path.startswith("/mcp") and body:
            self._serve_mcp(json.loads(body))
        elif path in chat_wires.WIRES:
            self._chat(json.loads(body), chat_wires.WIRES[path])
        else:
            self._refuse(404, "Not Found")

    do_POST = do_GET

    def _serve_mcp(self, request):
        """GitHub's built-in MCP server, which has no tools here."""
        result = {"tools": []}
        if request.get("method") == "initialize":
            server = {"name": "stand-in", "version": "1"}
            result = {"protocolVersion": "2025-03-26", "capabilities": {}, "serverInfo": server}
        if "id" in request:
            self._send_json(200, {"jsonrpc": "2.0", "id": request["id"], "result": result})
        else:
            self._send(202, "", {})

    def _chat(self, request, wire):
        github = self.server
        reply = github.script(chat_wires.as_chat(request, wire))
        if reply.status != 200:
            if reply.status:  # Otherwise the connection is dropped.
                self._refuse(reply.status, reply.text, reply.retry_after)
            return
        effort = request.get("reasoning", {}).get("effort")
        github.calls.append(ModelCall(request["model"], self.headers["X-Initiator"], effort))
        cost = {}
        if github.bills_credits:
            cost = {"copilot_usage": {"total_nano_aiu": 10**9, "token_details": []}}
        offered = chat_wires.offered_tools(request)
        calls = [chat_wires.as_sent(call, offered) for call in reply.calls]
        quota = f"ent={ENTITLEMENT}&ov=0.0&ovPerm=false&rem={github.percent_left}&rst={github.reset}"
        headers = {"Content-Type": "text/event-stream", "x-quota-snapshot-premium_interactions": quota}
        self._send(200, wire.write(request["model"], reply.text, calls, cost), headers)

    def _refuse(self, status, message, retry_after=0):
        headers = {"Retry-After": str(retry_after)} if retry_after else {}
        self._send_json(status, {"error": {"code": ERROR_CODES.get(status, "error"), "message": message}}, headers)

    def _send_json(self, status, content, headers=None):
        self._send(status, json.dumps(content), {"Content-Type": "application/json", **(headers or {})})

    def _send(self, status, text, headers):
        body = text.encode()
        with contextlib.suppress(ConnectionError):  # the runtime hangs up on a worker that it cancels
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(script):
    with GitHub(script) as github:
        threading.Thread(target=github.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield github
        finally:
            github.shutdown()
