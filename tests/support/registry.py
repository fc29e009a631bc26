"""A stand-in for a Schema Registry's REST API, and records framed against it by Confluent's own serializers."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory, struct_pb2, text_format

AVRO = {
    "type": "record",
    "name": "Transcript",
    "fields": [
        {"name": "answer", "type": "string"},
        {"name": "context", "type": ["null", "string"]},
        {"name": "time", "type": {"type": "long", "logicalType": "timestamp-millis"}, "default": 1798761600000},
    ],
}
PROTO_FILES = (
    """name: "origin.proto" syntax: "proto3"
    message_type { name: "Origin" field { name: "host" number: 1 type: TYPE_STRING } }""",
    """name: "logs.proto" syntax: "proto3" dependency: ["origin.proto", "google/protobuf/struct.proto"]
    message_type { name: "Other" }
    message_type { name: "Logs" nested_type { name: "Transcript"
        field { name: "answer" number: 1 type: TYPE_STRING }
        field { name: "context" number: 2 type: TYPE_MESSAGE type_name: ".google.protobuf.Value" }
        field { name: "origin" number: 3 type: TYPE_MESSAGE type_name: ".Origin" } } }""",
)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        subject = unquote(self.path.partition("?")[0]).split("/")[2]
        schema = json.loads(self.rfile.read(int(self.headers["content-length"])))
        held = self.server.schemas
        if not (known := next((own for own in held if own["schema"] == schema["schema"]), None)):
            held.append(
                known := schema | {"id": len(held) + 1, "guid": str(uuid.uuid4()), "subject": subject, "version": 1}
            )
        self.reply(known)

    def do_GET(self):
        _, section, kind, name, *_ = [*unquote(self.path.partition("?")[0]).split("/"), "", ""]
        key, name = ("subject", kind) if section == "subjects" else (kind.removesuffix("s"), name)
        found = next((own for own in self.server.schemas if str(own.get(key)) == name), None)
        self.reply(found or {"error_code": 40403, "message": "Schema not found"}, 200 if found else 404)

    def reply(self, body, status=200):
        if self.server.status:
            body, status = {"error_code": self.server.status, "message": "No"}, self.server.status
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_registry(status=None):
    """With a `status`, it gives that to every request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.schemas, server.status = [], status
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def framed(url, kind, record, headers=None):
    """A flat record with a text `context`. Given a list of `headers`, the schema's id goes there."""
    client = SchemaRegistryClient({"url": url})
    settings = {"subject.name.strategy.type": "TOPIC"}
    settings |= {} if headers is None else {"schema.id.serializer": header_schema_id_serializer}
    context = SerializationContext("transcripts", MessageField.VALUE, headers)
    if kind == "avro":
        return AvroSerializer(client, json.dumps(AVRO), conf=settings)(record, context)
    if kind == "json":
        return JSONSerializer('{"title": "Transcript", "type": "object"}', client, conf=settings)(record, context)
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(struct_pb2.DESCRIPTOR.serialized_pb)
    for file in PROTO_FILES:
        pool.Add(text_format.Parse(file, descriptor_pb2.FileDescriptorProto()))
    message = message_factory.GetMessageClass(pool.FindMessageTypeByName("Logs.Transcript"))
    return ProtobufSerializer(message, client, settings)(json_format.ParseDict(record, message()), context)
