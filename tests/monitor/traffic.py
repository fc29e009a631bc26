"""Verdicts as a worker writes them, with times in a past window, so that no test depends on the wall clock's."""

import itertools
from datetime import UTC, datetime

WINDOW = 30
START = 1_772_000_010
_numbers = itertools.count()


def moment(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat().replace("+00:00", "Z")


def span(answer, text, type="tool_output_contradiction", path="$.price", value=189.5):
    evidence = {"source": "call_1", "path": path, "value": value} if type == "tool_output_contradiction" else None
    place = {"start": answer.index(text), "end": answer.index(text) + len(text), "text": text}
    return place | {
        "type": type,
        "score": 0.97,
        "detectors": ["lexical"],
        "evidence": evidence,
        "check": None,
        "tool": None,
    }


def verdict(agent, status="grounded", at=0, **fields):
    number, answer = next(_numbers), "AAPL trades at $198.50."
    score = {"grounded": 0.02, "hallucinated": 0.97, "unverifiable": None}[status]
    return {
        "id": f"v-{number}",
        "transcript_id": f"t-{number}",
        "time": moment(at),
        "tenant": "acme",
        "agent": agent,
        "status": status,
        "reason": "no tool result" if status == "unverifiable" else None,
        "score": score,
        "answer": answer,
        "spans": [span(answer, "$198.50")] if status == "hallucinated" else [],
        "signals": {"lexical": {"state": "scored", "score": 0.91}, "entropy": {"state": "skipped", "reason": "none"}},
    } | fields


def explained(agent, at=0, **fields):
    """A wrong answer with all that explains it."""
    answer = "Your refund of $54.00 is on its way."
    order = '{"id": "A-17", "items": [{"amount": 12.50}], "refund": {"amount": 45.00, "state": "sent"}}'
    results = [
        {"source": "call_0", "tool": "find_user", "outcome": "failed", "arguments": "{}", "excerpt": "Error: timeout"},
        {
            "source": "call_1",
            "tool": "get_order",
            "outcome": "answered",
            "arguments": '{"id": "A-17"}',
            "excerpt": order,
        },
    ]
    wrong = span(answer, "$54.00", path="$.refund.amount", value=45.0) | {"check": "values", "tool": "get_order"}
    told = {"query": "How much do I get back?", "answer": answer, "spans": [wrong], "results": results}
    return verdict(agent, "hallucinated", at, **told | fields)


def window(agent, number, total, bad=0, status="hallucinated"):
    """Its turns are spread to its end, and the bad ones evenly among them."""
    statuses = (status if (turn + 1) * bad // total > turn * bad // total else "grounded" for turn in range(total))
    return [verdict(agent, own, WINDOW * (number + (turn + 0.9) / total)) for turn, own in enumerate(statuses)]


def letter(offset):
    return {"code": "invalid_json", "message": "no", "source": {"topic": "in", "partition": 0, "offset": offset}}
