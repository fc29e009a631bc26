"""A local stand-in for a model's API. It calls one tool, then answers, and keeps whatever else is posted to it."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

SYSTEM, QUESTION = "Be brief.", "What does AAPL cost?"
RESULT = {"ticker": "AAPL", "price": 189.5}
ANSWER = "AAPL trades at $189.50."
ARGUMENTS = {
    "quote": {"ticker": "AAPL"},
    "Bash": {"command": "cat quote.json"},
    "exec_command": {"cmd": "cat quote.json"},
}
_numbers = count(1)


def wanted_call(request):
    """The tool's name and arguments, or None once the request holds its result."""
    if "189.5" in json.dumps(request.get("messages") or request.get("input")):
        return None
    names = [tool.get("function", tool).get("name") for tool in request.get("tools") or ()]
    return next(((name, ARGUMENTS[name]) for name in names if name in ARGUMENTS), None)


def completion(call, number):
    message = {"role": "assistant", "content": None if call else ANSWER}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
    whole = {"id": f"chat_{number}", "object": "chat.completion", "created": 1798761600, "model": "stand-in"}
    return whole | {"choices": [choice], "usage": usage}, []


def response(call, number):
    said = {"role": "assistant", "content": [{"type": "output_text", "text": ANSWER, "annotations": []}]}
    item = {"id": f"item_{number}", "status": "completed"} | (
        {"type": "function_call", "call_id": "call_1", "name": call[0], "arguments": json.dumps(call[1])}
        if call
        else {"type": "message"} | said
    )
    whole = {"id": f"resp_{number}", "object": "response", "created_at": 1798761600, "model": "stand-in"}
    whole |= {"status": "completed", "output": [item], "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    return whole, [
        {"type": "response.created", "response": whole | {"output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def message(call, number):
    block = {"type": "tool_use", "id": "call_1", "name": call[0], "input": call[1]} if call else None
    delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])} if call else None
    ending, usage = {"stop_reason": "tool_use" if call else "end_turn"}, {"input_tokens": 9, "output_tokens": 9}
    whole = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "stand-in", "usage": usage}
    opening = block | {"input": {}} if block else {"type": "text", "text": ""}
    return whole | ending | {"content": [block or {"type": "text", "text": ANSWER}]}, [
        {"type": "message_start", "message": whole | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta or {"type": "text_delta", "text": ANSWER}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


APIS = {"/v1/chat/completions": completion, "/v1/responses": response, "/v1/messages": message}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply("{}")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        body = gzip.decompress(body) if self.headers["content-encoding"] == "gzip" else body
        if not (api := APIS.get(self.path.partition("?")[0])):
            self.server.uploads.append(body)
            return self.reply("{}")
        request = json.loads(body)
        whole, events = api(wanted_call(request), next(_numbers))
        if request.get("stream"):
            return self.reply(
                "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events), "text/event-stream"
            )
        return self.reply(json.dumps(whole))

    do_PATCH = do_POST

    def reply(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def running():
    """Its address, and the list that gains each upload."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.uploads = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", server.uploads
        server.shutdown()
