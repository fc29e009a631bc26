"""Stand-ins for the tracing tools. Each keeps and answers as its API description says."""

import json
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from tests.support.stand_ins import QuietHandler, answering


class Tools:
    def __init__(self):
        self.scores, self.annotations, self.events, self.headers = {}, {}, [], {}
        # Phoenix's spans, and the annotations that wait for theirs.
        self.spans, self.waiting = set(), []
        # Statuses to answer with first. A `lost` request is taken, and its answer never arrives.
        self.faults = []
        self.takes_lists, self.attempts = True, 0

    def answer(self, target, body):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        if path == "/api/public/scores":
            return self._scores(json.loads(body))
        if path == "/v1/span_annotations":
            return self._annotations(json.loads(body)["data"], query["sync"] == ["true"])
        if path == "/v1/logs":
            request = ExportLogsServiceRequest.FromString(body)
            self.events += [
                own for logs in request.resource_logs for scope in logs.scope_logs for own in scope.log_records
            ]
            return 200, ""
        return 404, "Not Found"

    def _scores(self, body):
        if isinstance(body, list) and not self.takes_lists:
            return 400, '{"message": "Invalid request data"}'
        scores = body if isinstance(body, list) else [body]
        taken = [own for own in scores if own["traceId"] != "refused"]
        self.scores |= {(own["id"], own["timestamp"]): own for own in taken}
        counts = {"accepted": len(taken), "rejected": len(scores) - len(taken), "errors": []}
        return (207, json.dumps(counts)) if counts["rejected"] else (202, '{"message": "Accepted"}')

    def _annotations(self, data, is_sync):
        if any(not own["span_id"] for own in data):
            return 422, "{}"
        if not is_sync:
            self.waiting += data
        elif missing := {own["span_id"] for own in data} - self.spans:
            return 404, f"Spans with IDs {', '.join(missing)} do not exist."
        else:
            self.annotations |= {(own["span_id"], own["name"], own["identifier"]): own for own in data}
        return 200, '{"data": []}'


@contextmanager
def running_tools():
    tools = Tools()

    class Handler(QuietHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            fault = tools.faults.pop(0) if tools.faults else None
            tools.headers[urlsplit(self.path).path] = self.headers
            status, text = (fault, "") if isinstance(fault, int) else tools.answer(self.path, body)
            tools.attempts += 1
            if fault != "lost":
                self.send_response(status)
                self.end_headers()
                self.wfile.write(text.encode())

    with answering(Handler) as address:
        tools.url = address
        yield tools
