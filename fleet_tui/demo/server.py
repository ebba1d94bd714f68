"""A model endpoint on loopback that speaks OpenAI's chat protocol, and answers from a script."""

import contextlib
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    rate: float = 0
    """Words a second; 0 for no pause."""
    status: int = 200
    """Any other makes `text` the provider's error."""
    usage: dict[str, Any] | None = None
    think: str = ""
    """Its reasoning, which streams before the text."""


Script = Callable[[dict[str, Any]], Reply]


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False
    script: Script


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        with contextlib.suppress(ConnectionError):  # the runtime hangs up on a worker that it cancels
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = self.server.script(request)
            self.send_response(reply.status)
            self.send_header("Content-Type", "text/event-stream" if reply.status == 200 else "application/json")
            self.end_headers()
            if reply.status == 200:
                self._stream(request, reply)
            else:
                self.wfile.write(json.dumps({"error": {"message": reply.text}}).encode())

    def _stream(self, request: dict[str, Any], reply: Reply) -> None:
        head = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": request["model"]}

        def emit(delta: dict[str, Any], finish: str | None = None, **more: Any) -> None:
            chunk = {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **more}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        parts = {"reasoning_content": reply.think, "content": reply.text}
        words = [{kind: word} for kind, text in parts.items() for word in re.findall(r"\s*\S+", text)]
        start = time.monotonic()
        emit({"role": "assistant", "content": ""})
        for number, word in enumerate(words, 1):
            emit(word)
            time.sleep(reply.rate and max(0, start + number / reply.rate - time.monotonic()))
        for index, call in enumerate(reply.calls):
            function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
            call_id = f"call_{uuid.uuid4().hex[:12]}"
            emit({"tool_calls": [{"index": index, "id": call_id, "type": "function", "function": function}]})
        read = 400 + 60 * len(request["messages"])
        usage = {"prompt_tokens": read, "completion_tokens": len(words), "total_tokens": read + len(words)}
        emit({}, "tool_calls" if reply.calls else "stop", usage=usage, **reply.usage or {})
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *args: Any) -> None:
        """It would print over the screen."""


@contextlib.contextmanager
def serving(script: Script, port: int = 0) -> Iterator[str]:
    """Yield the base URL."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.script = script
        threading.Thread(target=server.serve_forever, args=(0.5,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def environment(url: str, home: str) -> dict[str, str]:
    """What points a runtime at a scripted model, and at nothing else."""
    return {
        "COPILOT_HOME": home,
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "scripted",
        "COPILOT_PROVIDER_BASE_URL": url,
    }
