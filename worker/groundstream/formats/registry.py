"""Records in Avro or Protobuf, turned into JSON with their schemas from a Confluent Schema Registry."""

import base64
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

# Imported for the well-known types that it loads, which a schema may use without a reference.
import confluent_kafka.schema_registry.protobuf  # noqa: F401
import orjson
from confluent_kafka.schema_registry import RegisteredSchema, Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from groundstream.errors import GroundstreamError, RecordError, SettingsError
from groundstream.formats.decoding import too_large
from groundstream.formats.frames import frame_size
from groundstream.settings import Limits

_ID_HEADER = "__value_schema_id"
# The registry's own codes for a subject, version or schema that it lacks. A bare 404 means a wrong URL.
_NOT_REGISTERED = (40401, 40402, 40403)
_TIMEOUT_SECONDS = 5
_CACHED_SCHEMAS = 256


class RegistryUnavailableError(GroundstreamError):
    """The registry is down or refuses us. The record may be sound, so it must wait and not become a dead letter."""


@contextmanager
def _asking(wanted: object) -> Iterator[None]:
    """Whatever goes wrong in a request is the registry's fault, unless it says that it has no such schema."""
    try:
        yield
    except SchemaRegistryError as error:
        if error.error_code in _NOT_REGISTERED:
            raise RecordError("unknown_format", f"the registry has no schema {wanted}") from None
        raise RegistryUnavailableError(f"the Schema Registry answered HTTP {error.http_status_code}") from None
    except Exception as error:
        raise RegistryUnavailableError(f"the Schema Registry cannot be reached: {type(error).__name__}") from None


class _Client(SchemaRegistryClient):
    """The deserializer asks for referenced schemas itself, so failures are told apart here."""

    def __init__(self, url: str) -> None:
        super().__init__({"url": url, "timeout": _TIMEOUT_SECONDS, "max.retries": 1})

    def named_by(self, frame: bytes, form: str | None = None) -> Schema:
        with _asking(name := _name(frame)):
            return self.get_schema(int(name), fmt=form) if name.isdecimal() else self.get_schema_by_guid(name, fmt=form)

    def get_version(self, subject_name: str, *arguments: Any, **options: Any) -> RegisteredSchema:
        with _asking(subject_name):
            return super().get_version(subject_name, *arguments, **options)


class SchemaRegistry:
    def __init__(self, url: str) -> None:
        try:
            self._client = _Client(url)
        except (ValueError, TypeError):
            raise SettingsError("the Schema Registry URL must look like https://user:password@host:8081") from None
        self._avro = AvroDeserializer(self._client)
        # The client's cache is by id alone, so schemas asked for in another form need a client of their own.
        self._descriptors = _Client(url)
        self._proto_file = lru_cache(_CACHED_SCHEMAS)(self._fetch_proto_file)

    def as_json(self, payload: bytes, headers: Iterable[tuple[str, bytes | None]] | None, limits: Limits) -> bytes:
        """Bytes that name no schema come back as they are."""
        framed = (dict(headers or ()).get(_ID_HEADER) or b"") + payload
        if not (size := frame_size(framed)):
            return payload
        if len(payload) > limits.max_record_bytes:
            raise too_large(len(payload), limits)
        try:
            kind = self._client.named_by(framed[:size]).schema_type
            if kind == "JSON":
                return framed[size:]
            value = self._from_protobuf(framed) if kind == "PROTOBUF" else self._avro(framed)
            # A schema may be one string, which holds the transcript as JSON.
            value = value.encode() if isinstance(value, str) else value
            return value if isinstance(value, bytes) else orjson.dumps(value, default=_plain)
        except GroundstreamError:
            raise
        except Exception as error:
            # Each decoder raises kinds of its own for damaged bytes.
            cause = f"the record does not fit its schema {_name(framed[:size])}: {type(error).__name__}"
            raise RecordError("unknown_format", cause) from None

    def _from_protobuf(self, framed: bytes) -> dict[str, Any]:
        named = SchemaId("PROTOBUF")
        body = named.from_bytes(io.BytesIO(framed)).read()
        first, *inner = named.message_indexes or [0]
        file, top_level = self._proto_file(framed[: frame_size(framed)])
        descriptor = file.message_types_by_name[top_level[first]]
        for index in inner:
            descriptor = descriptor.nested_types[index]
        message = message_factory.GetMessageClass(descriptor).FromString(body)
        return json_format.MessageToDict(message, preserving_proto_field_name=True)

    def _fetch_proto_file(self, frame: bytes) -> tuple[FileDescriptor, list[str]]:
        pool, schema = descriptor_pool.DescriptorPool(), self._descriptors.named_by(frame, "serialized")
        file = self._add(pool, "record.proto", schema, set())
        return pool.FindFileByName(file.name), [message.name for message in file.message_type]

    def _add(self, pool: Any, name: str, schema: Schema | None, added: set[str]) -> FileDescriptorProto:
        """Add a file after those that it imports. One that the registry does not hold is a well-known type."""
        if schema:
            file = FileDescriptorProto.FromString(base64.b64decode(schema.schema_str or ""))
        else:
            file = FileDescriptorProto.FromString(descriptor_pool.Default().FindFileByName(name).serialized_pb)
        file.name = name
        references = {own.name: own for own in (schema and schema.references) or ()}
        for imported in file.dependency:
            if imported not in added:
                added.add(imported)
                own = references.get(imported)
                found = own and self._descriptors.get_version(str(own.subject), own.version or 1, True, "serialized")
                self._add(pool, imported, found.schema if found else None, added)
        pool.Add(file)
        return file


def _name(frame: bytes) -> str:
    named = SchemaId("JSON")
    named.from_bytes(io.BytesIO(frame))
    return str(named.guid or named.id)


def _plain(value: object) -> str:
    """Avro's decimals and bytes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
