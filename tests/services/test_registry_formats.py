"""Avro and Protobuf with a real registry, against the bytes of fastavro and of Protobuf's Python library."""

import io
import json
import random
import shutil
import signal
import struct
import time
from datetime import date, datetime, timezone
from decimal import Decimal

import everything
from case import TO_END, KafkaCase, defined, registry
from harness import ROOT, run
from pipelines import PipelineCase, step
from platform_servers import request
from processes import freeze
from servers import call

import fastavro
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

PLACED = datetime(2024, 3, 14, 9, 30, 0, 123000, timezone.utc)
MILLIS = {"type": "long", "logicalType": "timestamp-millis"}
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}


def record(name="Order", **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, **(value if "aliases" in value or "default" in value else {"type": value})} for key, value in fields.items()]}


def frame(id):
    return struct.pack(">bi", 0, id)


class RegistryCase(KafkaCase, PipelineCase):
    def setUp(self):
        super().setUp()
        self.url = registry().url
        self.flags = [*TO_END, *defined(kafka_registry_url=self.url)]

    def register(self, schema, topic=None, subject=None, **more):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        return request(f"{self.url}/subjects/{subject or (topic or self.topic) + '-value'}/versions", {"schema": text, **more})["id"]

    def send(self, messages, topic=None):
        files = [self.folder / f"message-{n}" for n in range(len(messages))]
        for file, message in zip(files, messages):
            file.write_bytes(message)
        self.kafka.kcat("-P", "-t", topic or self.topic, "-p", 0, *files)

    def received(self, topic=None):
        stream = io.BytesIO(self.kafka.kcat("-C", "-e", "-X", "fetch.wait.max.ms=10", "-t", topic or self.topic, "-f", "%R%s"))
        return [stream.read(struct.unpack(">i", size)[0]) for size in iter(lambda: stream.read(4), b"")]

    def on_topic(self, plugin, *source, **properties):
        return step(plugin, *source, **{"brokers": self.kafka.brokers, "topic": self.topic, "format": self.format, **properties})

    def read(self, **properties):
        return self.results(*self.flags, read=self.on_topic("readKafka", **properties))

    def bad_records(self, **properties):
        return [row["message"] for row in self.results(*self.flags, read=self.on_topic("readKafka", **properties), bad=step("select", "read.badRecords", fields="message"))]

    def write_rows(self, rows, status=0, **properties):
        return self.osprey("run", self.pipeline(rows=self.source("rows", rows), out=self.on_topic("writeKafka", "rows", **properties)), *self.flags, status=status)

    def platform(self, *args, **options):
        result = run("platform", *args, "-D", f"brokers={self.kafka.brokers}", *self.flags, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout


class Avro(RegistryCase):
    format = "avro"

    def encoded(self, schema, row, topic=None):
        fastavro.schemaless_writer(body := io.BytesIO(), schema, row)
        return frame(self.register(schema, topic)) + body.getvalue()

    def decoded(self, topic=None):
        messages = self.received(topic)
        schemas = {id: json.loads(request(f"{self.url}/schemas/ids/{int.from_bytes(id)}")["schema"]) for id in {message[1:5] for message in messages}}
        return [fastavro.schemaless_reader(io.BytesIO(message[5:]), schemas[message[1:5]]) for message in messages]

    def test_a_struct_reads_every_version_of_its_subject(self):
        first = record(id="int", buyer="string", amount=MONEY, old="string")
        second = record(id="long", customer={"type": "string", "aliases": ["buyer"]}, amount=["null", "double", MONEY], placed={"type": MILLIS, "default": 1000}, note={"type": ["null", "string"], "default": None})
        self.send([self.encoded(first, dict(id=1, buyer="ann", amount=Decimal("150.10"), old="x"), "orders"),
                   *(self.encoded(second, dict(id=id, customer="bob", amount=amount, placed=PLACED, note="é"), "orders") for id, amount in [(2**40, 200.5), (3, Decimal("-1.00"))])], "orders")
        self.platform("avro")
        self.assertCountEqual(self.decoded("large-orders"), [
            dict(id=1, customer="ann", amount=150.1, placed=datetime.fromtimestamp(1, timezone.utc), note=None), dict(id=2**40, customer="bob", amount=200.5, placed=PLACED, note="é")])

    def test_a_given_schema_resolves_as_in_fastavro(self):
        def kind(*symbols, **more):
            return {"type": {"type": "enum", "name": "K", "symbols": symbols, **more}, "aliases": []}

        writer = record(old={"type": "array", "items": "string"}, id="int", leg=record("Leg", size="int", side="string"), kind=kind("A", "B", "C"))
        reader = json.loads(json.dumps(record(id="long", leg=record("Leg", side="string"), kind=kind("B", "A", default="A"), unit={"type": "string", "default": "kg"})))
        messages = [self.encoded(writer, dict(old=["x"], id=id, leg=dict(size=1, side="buy"), kind=symbol)) for id, symbol in enumerate("ABC")]
        self.send(messages)
        self.assertEqual(self.read(schema=json.dumps(reader)), [fastavro.schemaless_reader(io.BytesIO(message[5:]), writer, reader) for message in messages])
        [refusal] = self.bad_records(schema=json.dumps(record(kind=kind("A", "B"))))
        self.assertRegex(refusal, "'kind'.* is C, and the enum K")
        self.assertEqual(self.read(schema=json.dumps(record("Other", id="long"))), self.read())

    def test_debezium_events_with_keys_in_avro(self):
        row = record("Value", id="int", amount=MONEY, day={"type": "int", "connect.name": "io.debezium.time.Date"})
        envelope, key = record("Envelope", before=["null", row], after=["null", "Value"], op="string"), record("Key", id="int")
        for op, id, amount in ("r", 1, "1.50"), ("c", 2, "2.00"), ("u", 1, "-3.25"), ("d", 2, None):
            fastavro.schemaless_writer(body := io.BytesIO(), key, {"id": id})
            value = self.encoded(envelope, dict(before=None, after=amount and dict(id=id, amount=Decimal(amount), day=19796), op=op))
            self.kafka.kcat("-P", "-t", self.topic, "-p", 0, "-K", "|||", "-D", "###", given=frame(self.register(key, subject=f"{self.topic}-key")) + body.getvalue() + b"|||" + value)
        self.assertEqual(self.results(*self.flags, read=self.on_topic("readDebezium", by="id"), rows=step("snapshot", "read")), [{"id": 1, "amount": -3.25, "day": "2024-03-14"}])

    def test_every_kind_of_field_comes_back(self):
        rows = everything.rows()
        self.platform("copy", "-", self.topic, input=everything.as_lines(rows))
        first = max(self.decoded(), key=lambda row: row["id"])
        self.assertEqual((first["time"], first["day"], first["leg"]), (datetime.fromisoformat(rows[0]["time"]), date.fromisoformat(rows[0]["day"]), rows[0]["leg"]))
        self.assertEqual(everything.of_lines(self.platform("copy", self.topic, "-")), rows)

    def test_records_keep_their_types_from_topic_to_topic(self):
        node = {"type": "record", "name": "Node", "fields": [{"name": "next", "type": ["null", "Node"]}]}
        schema = record(money={"type": "fixed", "name": "F", "size": 9, "logicalType": "decimal", "precision": 20, "scale": 3}, day={"type": "int", "logicalType": "date"}, at=MILLIS, raw="bytes",
                        kind={"type": "enum", "name": "K", "symbols": ["A", "B"]}, fees={"type": "map", "values": {"type": "array", "items": MONEY}}, ratio="float", node=node)
        row = dict(money=Decimal("-0.001"), day=date(9999, 12, 31), at=PLACED, raw=b"\xff", kind="B", fees={"a": [Decimal("1.28")]}, ratio=0.5, node={"next": {"next": None}})
        self.send([self.encoded(schema, row)])
        self.assertEqual(self.read(), [dict(row, money=-0.001, day="9999-12-31", at="2024-03-14T09:30:00.123Z", raw="/w==", fees={"a": [1.28]})])
        for topic, given, expected in ("given", {"schema": str(self.write("a.avsc", json.dumps(schema)))}, row), ("found", {}, dict(row, node={"next": '{"next":null}'})):
            self.osprey("run", self.pipeline(read=self.on_topic("readKafka"), out=self.on_topic("writeKafka", "read", topic=self.topic + topic, **given)), *self.flags)
            self.assertEqual(self.decoded(self.topic + topic), [expected])

    def test_the_schema_of_records_grows_compatibly(self):
        self.write_rows([{"Unit Price": 1, "note": None}])
        request(f"{self.url}/config/{self.topic}-value", {"compatibility": "BACKWARD"}, "PUT")
        self.write_rows([{"Unit Price": 2.5, "note": "a", "new": True}, {"Unit Price": 3}])
        self.assertEqual(request(f"{self.url}/subjects/{self.topic}-value/versions"), [1, 2])
        self.assertCountEqual([tuple(row.items()) for row in self.read()], [(("Unit Price", price), ("note", note), ("new", new)) for price, note, new in [(1, None, None), (2.5, "a", True), (3, None, None)]])
        self.assertIn("409", self.write_rows([{"Unit Price": "n/a"}], status=1))

    def test_a_schema_that_others_have_registered_is_used_and_not_changed(self):
        self.register(record("Base", id="long"), subject="base")
        self.register(record(base="Base", unit={"type": "string", "default": "kg"}), references=[{"name": "Base", "subject": "base", "version": 1}])
        self.write_rows([{"base": {"id": 1}}])
        self.assertEqual(self.read(), [{"base": {"id": 1}, "unit": "kg"}])
        self.assertRegex(self.write_rows([{"base": {"id": 1}, "more": 2}], status=1), "'more': the schema has no field for it")

    def test_a_whole_number_takes_the_branch_that_holds_it(self):
        self.write_rows([{"n": 2**53 + 1}, {"n": 0.5}], schema=json.dumps(record(n=["null", "double", "long"])))
        self.assertCountEqual(self.decoded(), [{"n": 2**53 + 1}, {"n": 0.5}])

    def test_bad_messages(self):
        id, tree = self.register({"type": "array", "items": "null"}), self.register({"type": "record", "name": "T", "fields": [{"name": "t", "type": ["null", "T"]}]}, "tree")
        good = self.encoded(record(a="string", b={"type": "array", "items": MONEY}), {"a": "text", "b": [Decimal(1)] * 3}, "good")
        cases = {frame(99999): "has no schema with its id 99999", b'{"a":1}': "it looks like JSON", frame(id) + b"\xfe" * 9 + b"\x01": "limit of 1000000 values",
                 frame(tree) + b"\x02" * 100_000: "nests deeper than 64", good[:7]: "cut short", good + b"x": "1 bytes are left over", good[:5] + b"\xff" * 20: "more than 64 bits"}
        chance = random.Random(1)
        self.send([*cases, *(good[:5] + chance.randbytes(chance.randrange(12)) for _ in range(300))])
        for message, cause in zip(self.bad_records(), cases.values()):
            self.assertIn(cause, message)
        self.send([good], topic := self.topic + "json")
        self.assertIn("it is probably Avro", self.bad_records(format="json", topic=topic)[0])

    def test_a_registry_that_is_away_is_an_outage(self):
        self.send([self.encoded(record(a="int"), {"a": 1})])
        file = self.pipeline(read=self.on_topic("readKafka", skipBadRecords=True), out=step("print", "read"))
        self.assertIn("set osprey.kafka.registry.url", self.osprey("run", file, status=2))
        self.assertIn("has no schema registry", self.osprey("run", file, *TO_END, *defined(kafka_registry_url=self.url + "/wrong"), status=1))
        try:
            freeze(registry().process.pid)
            job = self.launch(file, *self.flags)
            self.assertIn("cannot reach the schema registry", self.osprey("run", file, *self.flags, *defined(kafka_timeout="1s"), status=1))
            time.sleep(0.5)
        finally:
            registry().process.send_signal(signal.SIGCONT)
        self.assertEqual(self.end(job)[0], "a=1\n")


class Protobuf(RegistryCase):
    format = "protobuf"

    def compile(self, name, **files):
        """Returns a descriptor set, and the class of the message."""
        shutil.copy(ROOT / "tests/docs/shop.proto", self.folder)
        for file, text in files.items():
            self.write(f"{file}.proto", text)
        call("protoc", "-I", self.folder, "--include_imports", f"--descriptor_set_out={self.folder}/set", f"{next(iter(files), 'shop')}.proto")
        pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString((self.folder / "set").read_bytes()).file:
            pool.Add(file)
        return str(self.folder / "set"), message_factory.GetMessageClass(pool.FindMessageTypeByName(name))

    def test_generated_classes(self):
        _, Order = self.compile("shop.Order")
        id = self.register((self.folder / "shop.proto").read_text(), "shop-orders", schemaType="PROTOBUF")
        large, small = Order(id=1, customer="é", amount=150, placed=PLACED, note=""), Order(id=2, amount=1)
        self.send([frame(id) + b"\x02\x02" + large.SerializeToString(), small.SerializeToString(), frame(id) + b"\0\x08\x01"], "shop-orders")
        self.platform("protobuf", "--parallelism", 2, "--workers", 2, *defined(read_skipBadRecords="true"))
        [message] = self.received("large-shop-orders")
        self.assertEqual((message[5:7], Order.FromString(message[7:])), (b"\x02\x02", large))
        self.assertIn("message Order", request(f"{self.url}/schemas/ids/{int.from_bytes(message[1:5])}")["schema"])
        self.assertRegex(self.bad_records(topic="shop-orders", schema=str(self.folder / "set"), message="Order")[0], "it is a shop.Refund, and is read as a shop.Order")

    def test_records_with_a_descriptor_set_and_with_the_registrys_schema(self):
        descriptors, Basket = self.compile("Basket", basket="""
            syntax = "proto3"; import "shop.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto";
            message Basket { repeated shop.Order orders = 1; map<int32, string> names = 2; enum State { OPEN = 0; PAID = 1; } State state = 3; bytes raw = 4;
              oneof pay { uint32 cash = 5; string card = 6; } google.protobuf.Duration took = 7; google.protobuf.BoolValue gift = 8; }""")
        row = {"orders": [{"id": -1, "customer": "a", "amount": 0.1, "placed": "1969-12-31T23:59:59.500Z", "note": None}], "names": {"7": "x"}, "state": "PAID", "raw": "/w==", "cash": 0, "card": None, "took": "-90s", "gift": False}
        self.write_rows([row], schema=descriptors)
        [message] = self.received()
        self.assertEqual((message[5], Basket.FromString(message[6:])), (0, json_format.ParseDict(row, Basket())))
        for given in {}, {"schema": descriptors}:
            self.assertEqual(self.read(**given), [row])
        self.assertIn("another field of the oneof pay", self.write_rows([row | {"card": "x"}], schema=descriptors, status=1))
        self.assertIn("name one of its messages", self.write_rows([row], schema=descriptors, message="Nothing", status=2))

        self.send([message[:-1], message[:5] + b"\x02\x7e"])
        self.assertEqual([any(cause in text for text in self.bad_records()) for cause in ("it is not a Basket", "no message with the index 63")], [True, True])
        self.assertIn("it is probably Protobuf", " ".join(self.bad_records(format="json")))
