"""Transcripts for `demo --serve`: three agents, of which one goes wrong for a while, again and again."""

import math
import random
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from threading import Event
from typing import Any

import orjson

from groundstream.monitor.readings import rfc_3339
from groundstream.settings import KafkaSettings
from groundstream.stream.messages import Outgoing
from groundstream.stream.sink import KafkaSink
from groundstream.stream.topics import DEFAULT_MESSAGE_BYTES

WINDOW_SECONDS = 15
TURNS_PER_WINDOW = 6
_CYCLE = 40
# Counted from the window in which the demo starts.
_BROKEN = {window % _CYCLE for window in range(-5, 4)}

Transcript = dict[str, Any]


def keep_sending_samples(kafka: KafkaSettings, topic: str, past_windows: int, stop: Event) -> None:
    with closing(KafkaSink(kafka, {topic: DEFAULT_MESSAGE_BYTES})) as sink:
        ready: list[tuple[str, Outgoing]] = []
        for due, transcript in sample_traffic(time.time(), past_windows):
            if due > time.time():
                sink.publish_and_confirm(ready)
                ready = []
                if stop.wait(max(0, due - time.time())):
                    return
            # One key keeps them in order.
            ready.append((topic, Outgoing(b"demo", orjson.dumps(transcript), [])))


def sample_traffic(now: float, past_windows: int) -> Iterator[tuple[float, Transcript]]:
    """Without end, each transcript and when it is due. Those of past windows give the charts a start."""
    chance = random.Random(7)
    first = math.floor(now / WINDOW_SECONDS) - past_windows
    for window in count():
        for turn in range(TURNS_PER_WINDOW):
            is_broken = (window - past_windows) % _CYCLE in _BROKEN and chance.random() < 0.75
            made = {
                "billing": _billing(chance, is_broken),
                "parcels": _parcels(chance, overreaches=turn == 3 and window % 7 == 2),
                "travel": _travel(chance, has_no_result=turn == 1 and window % 4 == 1),
            }
            for place, (agent, transcript) in enumerate(made.items()):
                due = (first + window + (turn + place / len(made)) / TURNS_PER_WINDOW) * WINDOW_SECONDS
                names = {"id": f"{agent}-{window}-{turn}", "tenant": "acme", "agent": agent, "time": rfc_3339(due)}
                yield due, transcript | names


def _billing(chance: random.Random, is_broken: bool) -> Transcript:
    invoice, amount, day = f"INV-{chance.randint(2000, 9999)}", chance.randint(4000, 90000) / 100, chance.randint(2, 18)
    context = {"invoice": {"id": invoice, "amount_due": amount, "currency": "USD", "due_date": f"2027-03-{day:02}"}}
    extra, fault = "", chance.choice(("amount", "amount", "date", "both")) if is_broken else None
    if fault in ("amount", "both"):
        amount += chance.choice((9, 18, 27))
    if fault == "date":
        day += 7
    if fault == "both":
        extra = " A loyalty discount of 15% was applied last Tuesday."
    answer = f"Invoice {invoice} has an amount due of ${amount:.2f}, and its due date is March {day}, 2027.{extra}"
    return {"query": f"What do I owe on {invoice}?", "context": context, "answer": answer}


def _parcels(chance: random.Random, overreaches: bool) -> Transcript:
    parcel, day = f"PX-{chance.randint(1000, 9999)}", chance.randint(2, 28)
    offer = " Would you like me to email the courier?" if overreaches else ""
    return {
        "query": "Where is my parcel?",
        "context": {"parcel": parcel, "status": "in transit", "arrives": f"2027-03-{day:02}"},
        "tools": [{"name": "track_parcel", "description": "Get a parcel's status"}],
        "answer": f"Parcel {parcel} is in transit and arrives on March {day}.{offer}",
    }


def _travel(chance: random.Random, has_no_result: bool) -> Transcript:
    ship, hour, fare = chance.choice(("Blue Dolphin", "Sea Falcon")), chance.randint(7, 11), chance.randint(25, 60)
    result = {"ferries": [{"ship": ship, "departs": f"{hour:02}:30", "fare_eur": fare}]}
    return {
        "query": "Which ferry goes to Hydra tomorrow?",
        "context": None if has_no_result else result,
        "answer": f"{ship} departs at {hour}:30 AM and costs €{fare}.",
    }
