import json
import random
import re

from case import KafkaCase, defined
from harness import TIMEOUT, run


def message(value, **fields):
    return {"key": None, "value": value, "headers": [], "time": "1970-01-01", "partition": 0, "offset": 0} | fields


def text_of(messages):
    return "".join(json.dumps(each) + "\n" for each in messages)


class Sink(KafkaCase):
    def send(self, messages, *flags):
        return self.lines(*self.job("send", *flags), input=text_of(messages))

    def test_a_message_goes_whole(self):
        headers = [{"name": "a", "value": "1"}, {"name": "b", "value": None}]
        sent = [
            message("é", key="k", headers=headers, time="2024-03-14T09:30:00.5Z"),
            message(None, key="", time="2024-03-14T09:30:01Z"),
            message("", time="2024-03-14T09:30:02Z"),
        ]
        self.send(sent)
        self.send(sent, *self.checkpointed)
        wanted = ["1710408600500 1 k 2 é a=1,b=NULL", "1710408601000 0  -1  ", "1710408602000 -1  0  "]
        self.assertEqual(sorted(self.consume("-f", "%T %K %k %S %s %h\n")), sorted(2 * wanted))

    def test_keys_go_where_the_java_producer_puts_them(self):
        chance = random.Random(1)
        keys = ["".join(chance.choices("abcé1 -", k=chance.randint(1, 12))) for _ in range(200)]
        self.send([message("ours", key=key) for key in keys])
        typed = "".join(f"{key}\ttheirs\n" for key in keys).encode()
        self.kafka.tool("ConsoleProducer", "--topic", self.topic, "--reader-property", "parse.key=true", given=typed)
        placed = [line.split("|") for line in self.consume("-f", "%s|%p|%k\n")]
        ours, theirs = (sorted(place for who, *place in placed if who == each) for each in ("ours", "theirs"))
        self.assertEqual(len(ours), 200)
        self.assertEqual(ours, theirs)

    def test_a_full_queue_is_waited_out(self):
        small = defined(kafka_producer_queue_buffering_max_messages=10)
        headers = [{"name": "a", "value": "b"}]
        for flags in ([], self.checkpointed):
            self.send([message(str(n), key="k", headers=headers) for n in range(100)], *small, *flags)
        self.assertEqual(self.consume(), 2 * [str(n) for n in range(100)])

    def test_when_messages_show(self):
        log = self.write("log", text_of([message("a")]))
        self.produce(["made"])
        rare = ["-D", f"input={log}", "-D", "follow=true", *defined(checkpoint_interval="1h")]
        exact = self.start(*self.job("send", *self.checkpointed, *rare))
        self.await_checkpoints(exact, 1)
        for count, flags in enumerate((["-D", "eager=true"], defined(checkpoint_guarantee="at-least-once")), 1):
            command = self.job("send", "--checkpoint-dir", self.folder / str(count), *rare, *flags)
            self.assertRegex(run(*command, "--print-dag").stdout, "write:.* promises at-least-once")
            job = self.start(*command)
            self.until(lambda: self.consume().count("a") == count)
            self.stop(job)
        self.assertEqual(self.consume("-X", "isolation.level=read_uncommitted").count("a"), 2)
        self.stop(exact)
        self.assertEqual(self.consume().count("a"), 3)

    def test_a_message_that_is_too_large_reaches_no_checkpoint(self):
        command = self.job("send", *self.checkpointed, *defined(kafka_producer_message_max_bytes=2000))
        self.assertIn("message.max.bytes allows 2000", self.failure(*command, input=text_of([message("x" * 2000)])))
        self.lines(*command, input=text_of([message("x" * 1960)]))
        self.assertEqual(self.consume(), ["x" * 1960])

    def test_a_full_buffer_brings_a_checkpoint_forward(self):
        values = [f"{n:0100}" for n in range(20_000)]
        log = self.write("log", text_of(map(message, values)))
        small = defined(kafka_buffer="64KB", checkpoint_interval="1h", queue_bytes="64KB", batch_bytes="16KB")
        self.produce(["made"])
        command = self.job("send", "-D", f"input={log}", "-D", "follow=true", *self.checkpointed, *small)
        job = self.start(*command)
        self.until(lambda: len(self.consume()) > 19_000)
        self.stop(job)
        # The job may have stopped before the end of the file.
        job = self.start(*command, *self.checkpointed)
        self.until(lambda: values[-1] in self.consume())
        self.stop(job)
        self.assertEqual(sorted(self.consume()), [*values, "made"])

    def test_a_slow_commit_is_several_transactions_and_resumes_between_them(self):
        values = [str(n) for n in range(1500)]
        log = self.write("log", text_of(message(value, key="k") for value in values))
        slow = defined(
            kafka_producer_transaction_timeout_ms=2000,
            kafka_producer_queue_buffering_max_messages=10,
            kafka_producer_linger_ms=30,
            checkpoint_interval="1h",
        )
        self.produce(["made"])
        command = self.job("send", "-D", f"input={log}", *self.checkpointed)
        job = self.start(*command, *slow)
        self.until(lambda: "0" in self.consume())
        job.kill()
        self.assertNotIn(values[-1], self.consume())
        self.lines(*command)
        self.assertEqual([value for value in self.consume() if value != "made"], values)

    def test_a_quota_slows_the_job(self):
        quota = ["--alter", "--client", self.topic, "--add-config", f"producer_byte_rate={512 * 1024}"]
        self.kafka.tool("kafka.admin.ConfigCommand", *quota)
        # The broker lets ten seconds' worth through at once, and the rest takes longer than the time-out.
        values = {key: [f"{key} {n:01000}" for n in range(4000)] for key in ("exact", "eager")}
        hasty = defined(kafka_timeout="3s", kafka_producer_client_id=self.topic, checkpoint_interval="1h")
        self.produce(["made"])
        jobs = []
        for key, flags in (("exact", self.checkpointed), ("eager", [])):
            log = self.write(key, text_of(message(value, key=key) for value in values[key]))
            jobs.append(self.start(*self.job("send", "-D", f"input={log}", *flags, *hasty)))
        for job in jobs:
            self.assertEqual(job.wait(TIMEOUT), 0, job.stderr.read())
        found = self.consume()
        for key in values:
            self.assertTrue([value for value in found if value.startswith(key)] == values[key], key)

    def test_batches_fit_the_topics_limit_even_if_it_is_lowered(self):
        self.kafka.tool("TopicCommand", "--create", "--topic", self.topic, "--config", "max.message.bytes=20000")
        values = {key: [f"{key} {n:0100}" for n in range(4000)] for key in ("exact", "eager")}
        jobs = {}
        for key, flags in (("exact", self.checkpointed), ("eager", [])):
            log = self.write(key, text_of(message(value, key=key) for value in values[key][:2000]))
            jobs[key] = self.start(*self.job("send", "-D", f"input={log}", "-D", "follow=true", *flags))

        def await_values(count):
            self.until(lambda: len(self.consume()) >= 2 * count or any(job.poll() for job in jobs.values()))
            for job in jobs.values():
                self.assertIsNone(job.poll(), job.returncode and job.stderr.read())
            found = self.consume()
            for key in values:
                self.assertTrue([value for value in found if value.startswith(key)] == values[key][:count], key)

        await_values(2000)
        self.kafka.tool("kafka.admin.ConfigCommand", "--alter", "--topic", self.topic, "--add-config", "max.message.bytes=2000")
        for key in values:
            with open(self.folder / key, "a") as log:
                log.write(text_of(message(value, key=key) for value in values[key][2000:]))
        await_values(4000)

    def test_each_name_of_the_delivery_timeout_is_honoured(self):
        names = "message.timeout.ms", "delivery.timeout.ms", "topic.delivery.timeout.ms"
        for name in names:  # each is longer than a transaction's default
            self.send([message(name)], "--checkpoint-dir", self.folder / name, "-D", f"osprey.kafka.producer.{name}=120000")
        self.assertCountEqual(self.consume(), names)

    def test_a_message_that_the_topic_refuses_can_go_to_another(self):
        self.kafka.tool("TopicCommand", "--create", "--topic", self.topic, "--config", "cleanup.policy=compact")
        log = self.write("log", text_of([message("a", key="k"), message("b")]))
        flags = ["-D", f"input={log}", *self.checkpointed, *defined(checkpoint_interval="1h")]
        self.assertRegex(self.failure(*self.job("send", *flags)), "no key .* compacted .* another topic")
        self.lines("kafka_jobs", "send", self.kafka.brokers, "lenient", *flags)
        self.assertEqual(self.consume(), [])
        self.assertCountEqual(self.consume(topic="lenient"), ["a", "b"])

    def test_a_checkpoint_whose_commit_has_failed_is_committed_once(self):
        limit = ["--topic", self.topic, "--partitions", 1, "--config", "max.message.bytes=2000"]
        self.kafka.tool("TopicCommand", "--create", *limit)
        values = ["small", "x" * 5000]
        log = self.write("log", text_of(map(message, values)))
        alone = defined(kafka_producer_batch_num_messages=1, checkpoint_interval="1h")
        command = self.job("send", "-D", f"input={log}", *self.checkpointed, *alone)
        self.assertRegex(self.failure(*command), "larger than its max.message.bytes. The checkpoint holds")
        self.assertEqual(self.consume(), [])
        savepoint = self.folder / "savepoint"
        savepoint.write_bytes(max(self.checkpoints.glob("checkpoint-*")).read_bytes())

        eager = self.job("send", "-D", f"input={self.write('large', text_of([message(values[1])]))}")
        self.assertIn("larger than its max.message.bytes", self.failure(*eager))

        raised = ["--alter", "--topic", self.topic, "--add-config", "max.message.bytes=9000"]
        self.kafka.tool("kafka.admin.ConfigCommand", *raised)
        self.lines(*command, "--parallelism", 2)
        self.assertEqual(self.consume(), values)
        again = self.job("send", "-D", f"input={log}", "--from-savepoint", savepoint)
        self.lines(*again)
        self.assertEqual(self.consume(), values)

        # Without its marker, no one can tell that the transaction was committed.
        writer = re.search(rb"osprey-sink-\w{16}", savepoint.read_bytes())[0].decode()
        self.kafka.tool("consumer.group.ConsumerGroupCommand", "--delete", "--group", writer)
        self.assertIn("holds 2 messages", self.failure(*again))
        self.lines(*again, *defined(kafka_unconfirmed="skip"))
        self.assertEqual(self.consume(), values)
        self.lines(*again, *defined(kafka_unconfirmed="resend"))
        self.assertEqual(self.consume(), 2 * values)
