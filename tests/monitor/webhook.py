import json
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.stand_ins import QuietHandler, answering


@contextmanager
def webhook_server():
    """It answers with its `status`, and keeps the bodies that it took."""
    hook = SimpleNamespace(status=200, headers={}, taken=[], attempts=0)

    class Handler(QuietHandler):
        def do_POST(self):
            body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), hook.status
            hook.attempts += 1
            hook.taken += [body] if status == 200 else []
            self.send_response(status)
            for name, value in hook.headers.items():
                self.send_header(name, value)
            self.end_headers()

    with answering(Handler) as address:
        hook.url = f"{address}/hook/secret-8841"
        yield hook
