"""A Kafka record as the pool takes it: JSON, also where it was written through a Schema Registry."""

from dataclasses import replace

from groundstream.errors import RecordError
from groundstream.records import RawRecord
from groundstream.settings import Limits
from groundstream.stream.messages import Incoming


class Decoder:
    def __init__(self, schema_registry_url: str | None, limits: Limits) -> None:
        self._limits, self._registry = limits, None
        if schema_registry_url:
            from groundstream.formats.registry import SchemaRegistry

            self._registry = SchemaRegistry(schema_registry_url)

    def __call__(self, record: Incoming) -> RawRecord:
        """Raises where the registry does not answer, which is no fault of the record."""
        raw = record.as_raw()
        if self._registry is None:
            return raw
        try:
            return replace(raw, payload=self._registry.as_json(record.value or b"", list(record.headers), self._limits))
        except RecordError as error:
            return replace(raw, payload=error)
