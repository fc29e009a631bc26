"""Print one line for each hallucinated turn. Put your pager where `print` is."""

import json
import os

from cachetools import LRUCache
from kafka import KafkaConsumer

consumer = KafkaConsumer(
    os.environ.get("GROUNDSTREAM_OUTPUT_TOPIC", "verdicts"),
    bootstrap_servers=os.environ.get("GROUNDSTREAM_BOOTSTRAP_SERVERS", "localhost:9092"),
    group_id="groundstream-alerts",
    auto_offset_reset="earliest",
)
# Delivery is at least once, and a repeat has the same id.
seen = LRUCache(100_000)
for message in consumer:
    headers = dict(message.headers)
    if headers["status"] == b"hallucinated" and headers["ce_id"] not in seen:
        seen[headers["ce_id"]] = True
        verdict = json.loads(message.value)
        faults = [span["text"] for span in verdict["spans"]]
        faults += [finding["message"] for call in verdict["calls"] for finding in call["findings"]]
        print(
            json.dumps({"agent": verdict["agent"], "transcript": verdict["transcript_id"], "faults": faults}),
            flush=True,
        )
