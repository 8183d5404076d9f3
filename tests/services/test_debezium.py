"""Debezium's own connector, on a real PostgreSQL."""

import json
import random
import time

from case import TO_END, KafkaCase, defined
from pipelines import step
from platform_servers import Debezium
from test_postgresql import PostgresCase

SCHEMA = """
    CREATE TABLE customers (name text PRIMARY KEY, region text NOT NULL);
    CREATE TABLE orders (id bigint PRIMARY KEY, customer text NOT NULL, amount numeric(10, 2) NOT NULL, placed timestamptz NOT NULL DEFAULT now(), note text);
    CREATE TABLE kinds (a int, b text, exact numeric, day date, local timestamp, clock time, raw bytea, list numeric(4, 1)[], ratio real, large text, PRIMARY KEY (a, b));
    ALTER TABLE kinds ALTER large SET STORAGE EXTERNAL;
    INSERT INTO kinds VALUES (1, 'x', -1234567890.0123456789012, '2024-02-29', '2024-03-14 09:30:00.123456', '23:59:59', '\\xff', '{1.5,NULL}', 0.1, repeat('x', 9000));
"""
REVENUE = "SELECT region, sum(amount)::float8 FROM orders JOIN customers ON customer = name GROUP BY region"


class Changes(KafkaCase, PostgresCase):
    def change(self, chance, count):
        order, name = lambda: chance.randrange(300), lambda: f"'c{chance.randrange(25)}'"
        statements = [
            lambda: f"INSERT INTO orders VALUES ({order()}, {name()}, {chance.randrange(4000) / 4}) ON CONFLICT (id) DO UPDATE SET customer = excluded.customer, amount = excluded.amount",
            lambda: f"INSERT INTO customers VALUES ({name()}, 'r{chance.randrange(6)}') ON CONFLICT (name) DO UPDATE SET region = excluded.region",
            lambda: f"DELETE FROM orders WHERE id = {order()}",
            lambda: f"DELETE FROM customers WHERE name = {name()}",
            lambda: f"UPDATE orders SET id = {(id := order())} WHERE id = {order()} AND NOT EXISTS (SELECT FROM orders WHERE id = {id})",
        ]
        self.server.run("SET synchronous_commit = off;" + "".join(make() + ";" for make in chance.choices(statements, [10, 4, 3, 1, 1], k=count)))

    def on_topic(self, table, **properties):
        return step("readDebezium", **{"brokers": self.kafka.brokers, "topic": f"shop.public.{table}", **properties})

    def test_a_joined_and_aggregated_table_equals_the_query(self):
        chance = random.Random(1)
        self.server.run(SCHEMA)
        self.change(chance, 500)
        self.addCleanup(self.server.run, "SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots; SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
        connector = self.enterContext(Debezium(self.kafka.brokers, self.server, "public.(orders|customers|kinds)"))
        self.until(lambda: self.kafka.kcat("-L").count(b"shop.public.") == 3, pause=0.1)
        file = self.pipeline(
            orders=self.on_topic("orders", by="id"), customers=self.on_topic("customers", by="name"), sales={"plugin": "joinChangelogs", "inputs": ["orders", "customers"], "properties": {"by": "customer"}},
            regions=step("regroup", "sales", by="region", sum={"revenue": "amount"}), out=step("upsertTable", "regions", table="regions"))

        def start_both():
            flags = [*self.store, *defined(checkpoint_interval="20ms"), "--parallelism", chance.randint(1, 3), "--checkpoint-dir"]
            return [self.launch(file, *flags, "yaml"), self.start("platform", "debezium", "-D", f"brokers={self.kafka.brokers}", *flags, "cpp", **self.options)]

        for kill in range(6):
            jobs = start_both()
            self.change(chance, 300)
            if kill == 2:
                connector.kill()
                self.change(chance, 300)
                connector.start()
            time.sleep(chance.uniform(0.2, 0.8))
            for job in jobs:
                self.assertIsNone(job.poll(), job.poll() and job.stderr.read())
                job.kill()
                job.wait()
        jobs, expected = start_both(), sorted(self.server.rows(REVENUE))
        self.assertGreater(len(expected), 3)
        for table in "regions", "revenue":
            self.until(lambda: self.server.rows(f"SELECT to_regclass('{table}')") != [(None,)] and sorted(self.server.rows(f"TABLE {table}")) == expected, pause=0.1)
        self.check_other_types()

    def check_other_types(self):
        file = self.pipeline(read=self.on_topic("kinds", by=["a", "b"]), rows=step("snapshot", "read"), out=step("writeJsonLines", "rows"))
        self.assertEqual(json.loads(self.osprey("run", file, *TO_END), parse_float=str), dict(
            a=1, b="x", exact="-1234567890.0123456789012", day="2024-02-29", local="2024-03-14T09:30:00.123456", clock="23:59:59", raw="/w==", list=["1.5", None], ratio="0.1", large="x" * 9000))
        self.server.run("UPDATE kinds SET ratio = 1")
        self.until(lambda: len(self.consume(topic="shop.public.kinds")) == 2, pause=0.1)
        self.assertRegex(self.osprey("run", file, *TO_END, status=1), "'large': .*REPLICA IDENTITY FULL")

    def test_events_with_no_schema_and_messages_that_are_no_events(self):
        events = [(1, "r", 1), (2, "c", 2), (1, "u", 3), (2, "d", None), (3, "t", None)]
        self.produce([f'{{"id":{id}}}|' + json.dumps({"op": op, "after": n and {"id": id, "n": n}}) for id, op, n in events] + ['{"id":4}|{"id":4}'], "-K", "|", "-p", 0)
        read = self.on_topic("", topic=self.topic, by="id")
        self.assertEqual(self.results(*TO_END, *defined(read_skipBadRecords="true"), read=read, rows=step("snapshot", "read")), [{"id": 1, "n": 3}])
        self.assertIn("it truncates the table", self.osprey("run", self.pipeline(read=read, rows=step("snapshot", "read"), out=step("print", "rows")), *TO_END, status=1))
