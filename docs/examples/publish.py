"""What the other examples share: one JSON record for each model call."""

import json
import os

from kafka import KafkaProducer

TOPIC = os.environ.get("GROUNDSTREAM_INPUT_TOPIC", "transcripts")
producer = KafkaProducer(bootstrap_servers=os.environ.get("GROUNDSTREAM_BOOTSTRAP_SERVERS", "localhost:9092"))


def publish(record):
    """Call `producer.flush()` before your program exits."""
    # SDK objects are pydantic models, and may sit anywhere in a list of messages.
    text = json.dumps(
        record, default=lambda value: value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)
    )
    producer.send(TOPIC, text.encode())
