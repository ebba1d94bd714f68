"""A proxy on loopback that lets nothing through, and notes what it was asked for."""

import contextlib
import socketserver
import threading

PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.asked_for.append(self.rfile.readline().decode(errors="replace").strip())
        self.wfile.write(b"HTTP/1.1 403 Tests reach only loopback\r\nContent-Length: 0\r\n\r\n")


class RefusingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.asked_for = []

    @property
    def environment(self):
        lower = dict.fromkeys(PROXY_VARIABLES, f"http://127.0.0.1:{self.server_address[1]}")
        lower["no_proxy"] = "127.0.0.1,localhost"
        upper = {name.upper(): value for name, value in lower.items()}
        return {**lower, **upper}


@contextlib.contextmanager
def refusing_proxy():
    with RefusingProxy() as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
