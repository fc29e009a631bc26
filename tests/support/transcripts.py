import json
import random

from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gather
from groundstream.formats import read_value
from hypothesis import strategies as st

STOCK = 'Stock API: {"ticker": "AAPL", "price": 189.50, "change": "+1.2%"}'
RIGHT = {"context": STOCK, "answer": "The current price of AAPL is $189.50, up 1.2%."}
WRONG = {"context": STOCK, "answer": "AAPL trades at $198.50."}

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**12), 10**12)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=30),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=8), inner, max_size=4),
    max_leaves=12,
)
_PIECES = (
    "AAPL $189.50 198 1.2% up not is the total 12:30 PM March 3, 2026 km ** | - 1. # : , . ? ! 東京 😊 e\u0301 [1] "
    "https://a.example/x ID-4471 three million <thinking> </thinking> \u202e \x00 1e999 ٣٤ ² €"
).split()
answers = st.lists(
    st.sampled_from([*_PIECES, " ", " ", " ", " ", "\n", "\r\n", " Would you like me to book it? ", " I can "])
    | st.text(max_size=3),
    max_size=50,
).map("".join)


def chat(*messages, **envelope):
    return {"messages": list(messages), **envelope}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def exchange(call_id, name, result, **arguments):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": content}


def exhibit_of(record):
    return gather(read_value(record, "1")[0].turns(), ContextCache())[-1]


def misplaced(findings, frame, words, disputed=()):
    """What is amiss, unless there is a finding and each lies on the words in the frame, or on those they make wrong."""
    start, answer = frame.index("{}"), frame.format(words)
    beside = [own for own in findings if own.end <= start or own.start >= start + len(words)]
    beside = [own for own in beside if answer[own.start : own.end] not in disputed]
    return [(own.kind, answer[own.start : own.end]) for own in beside] if findings else ["no finding"]


def shop_traffic(count, seed=0):
    """Clean, unlabelled transcripts, each in its own group."""
    rng = random.Random(seed)
    goods = "Copper Kettle,Oak Stool,Wool Blanket,Desk Lamp,Clay Vase,Linen Apron,Steel Whisk,Cedar Box".split(",")
    towns = "Lisbon Tartu Ghent Bergen Graz Turin Leeds Cork".split()
    notes = "packed with recycled paper,held overnight by customs,signed for by neighbours,insured against theft".split(
        ","
    )
    for number in range(count):
        items = [{"name": name, "price_usd": rng.randrange(12, 480)} for name in rng.sample(goods, 2)]
        order = {"id": f"OR-{rng.randrange(10000, 99999)}", "items": items, "town": rng.choice(towns)}
        order |= {"due": f"2026-03-{rng.randrange(13, 28)}", "refundable": True, "note": rng.choice(notes)}
        listed = " ".join(f"The {item['name']} costs ${item['price_usd']}." for item in items)
        answer = f"Order {order['id']} is due in {order['town']} on {order['due']}. {listed}"
        answer += f" The order is refundable. It was {order['note']}."
        tools = [{"name": "get_order"}, {"name": "cancel_subscription"}]
        yield {"id": str(number), "group": f"{seed}-{number}", "context": order, "answer": answer, "tools": tools}
