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

_WORD = re.compile(r"\s*\S+")


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    rate: float = 0
    """It is streamed at so many words a second. With 0 there is no pause."""
    status: int = 200
    """Any other status makes `text` the provider's error. With 0, the connection is dropped."""
    retry_after: int = 0
    usage: dict[str, Any] | None = None
    think: str = ""
    """This reasoning is streamed before the text."""


Script = Callable[[dict[str, Any]], Reply]


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False
    script: Script


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        with contextlib.suppress(ConnectionError):  # The runtime hangs up on a worker that it cancels.
            length = int(self.headers["Content-Length"])
            request = json.loads(self.rfile.read(length))
            reply = self.server.script(request)
            if reply.status == 200:
                self._send_head(reply.status, "text/event-stream")
                self._stream(request, reply)
            elif reply.status:
                self._send_head(reply.status, "application/json", reply.retry_after)
                self.wfile.write(json.dumps({"error": {"message": reply.text}}).encode())

    def _send_head(self, status: int, content_type: str, retry_after: int = 0) -> None:
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", str(retry_after))
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def _stream(self, request: dict[str, Any], reply: Reply) -> None:
        head = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": request["model"]}

        def emit(delta: dict[str, Any], finish: str | None = None, **more: Any) -> None:
            chunk = {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **more}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        words = [{"reasoning_content": word} for word in _WORD.findall(reply.think)]
        words += [{"content": word} for word in _WORD.findall(reply.text)]
        start = time.monotonic()
        emit({"role": "assistant", "content": ""})
        for number, word in enumerate(words, 1):
            emit(word)
            pause = 0.0
            if reply.rate:
                next_word_at = start + number / reply.rate
                pause = max(0, next_word_at - time.monotonic())
            time.sleep(pause)

        for index, call in enumerate(reply.calls):
            function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
            call_id = f"call_{uuid.uuid4().hex[:12]}"
            emit({"tool_calls": [{"index": index, "id": call_id, "type": "function", "function": function}]})

        prompt_tokens = 400 + 60 * len(request["messages"])
        usage = {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": len(words),
            "total_tokens": prompt_tokens + len(words),
        }
        finish = "tool_calls" if reply.calls else "stop"
        more = reply.usage or {}
        emit({}, finish, usage=usage, **more)
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, because it would be printed over the screen."""


@contextlib.contextmanager
def serving(script: Script, port: int = 0, stop_seconds: float = 0.5) -> Iterator[str]:
    """Serve the script on a thread, and yield the base URL. Stopping takes up to `stop_seconds`."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.script = script
        threading.Thread(target=server.serve_forever, args=(stop_seconds,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def environment(url: str, home: str) -> dict[str, str]:
    """Return the variables that point a runtime at a scripted model, and at nothing else."""
    return {
        "COPILOT_HOME": home,
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "scripted",
        "COPILOT_PROVIDER_BASE_URL": url,
    }
