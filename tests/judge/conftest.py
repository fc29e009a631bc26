import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from groundstream import JudgeSettings, Pipeline


class Scripted(ThreadingHTTPServer):
    """Plays the faults that a real server cannot be made to show. The script's last step repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.ending = [], [], threading.Event()

    def pipeline(self, *script, **settings):
        self.script = list(script)
        return Pipeline.load("lexical", judge=JudgeSettings(self.url, "judge", **{"mode": "all"} | settings))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        sent = {"key": self.headers["authorization"], "headers": self.headers, "path": self.path}
        self.server.requests.append({"at": time.monotonic(), **sent, **body})
        step = self.server.script.pop(0) if len(self.server.script) > 1 else self.server.script[0]
        step = step() if callable(step) else step
        if step == "hang":
            self.server.ending.wait()
            return
        status, headers, *error = step if isinstance(step, tuple) else (200, {})
        reply = {"choices": [{"message": {"content": json.dumps(step) if isinstance(step, dict) else str(step)}}]}
        refusal = {"error": error[0] if error else {"message": self.headers["authorization"]}}
        content = step if isinstance(step, bytes) else json.dumps(reply if status == 200 else refusal).encode()
        self.send_response(status)
        for name, value in ({"content-type": "application/json", "content-length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with Scripted() as own:
        threading.Thread(target=own.serve_forever, args=[0.02], daemon=True).start()
        yield own
        own.ending.set()
        own.shutdown()
