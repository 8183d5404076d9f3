import ctypes
import json
import re
import signal
import subprocess
import time
from pathlib import Path

from case import TO_END, KafkaCase, defined
from harness import TIMEOUT, run
from processes import freeze
from servers import PASSWORD


def event(key, milliseconds):
    return json.dumps({"key": key, "time": milliseconds})


def keyed(value, when):
    """For the job `send`. All go to one partition."""
    return json.dumps({"key": "k", "value": value, "headers": [], "time": when, "partition": 0, "offset": 0})


class Source(KafkaCase):
    def test_a_message_comes_whole(self):
        before = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime())
        self.produce(["k:é", "gone:"], "-p", 2, "-K:", "-Z", "-H", "a=1", "-H", "bare", "-H", "a=2")
        self.produce(["no key"], "-p", 3, "-z", "zstd")
        found = sorted(self.messages("--parallelism", 6), key=lambda each: (each["partition"], each["offset"]))
        for message in found:
            self.assertGreaterEqual(message.pop("time"), before)
        headers = [{"name": "a", "value": "1"}, {"name": "bare", "value": None}, {"name": "a", "value": "2"}]
        self.assertEqual(
            found,
            [
                {"key": "k", "value": "é", "headers": headers, "partition": 2, "offset": 0},
                {"key": "gone", "value": None, "headers": headers, "partition": 2, "offset": 1},
                {"key": None, "value": "no key", "headers": [], "partition": 3, "offset": 0},
            ],
        )

    def test_starts(self):
        old = [{"key": "a", "value": f"v{day}", "headers": [], "time": f"2024-03-0{day}T00:00:00Z"} for day in (1, 2, 3)]
        self.lines(*self.job("send"), input="".join(json.dumps(each | {"partition": 0, "offset": 0}) + "\n" for each in old))
        self.assertEqual(self.values(*defined(kafka_start="2024-03-02")), ["v2", "v3"])
        self.assertEqual(self.values(*defined(kafka_start="2024-03-04")), [])
        self.assertEqual(self.values(*defined(kafka_start="Latest")), [])

        committed = defined(kafka_start="committed", kafka_consumer_group_id="starts")
        self.assertEqual(self.values(*committed), ["v1", "v2", "v3"])
        self.produce(["v4"])
        self.assertEqual(self.values(*committed, "--workers", 2, "--parallelism", 2), ["v4"])
        self.assertEqual(self.values(*committed[2:]), ["v1", "v2", "v3", "v4"])

    def test_a_start_at_the_latest_is_chosen_once(self):
        self.produce(["old"])
        command = self.job("print", *self.checkpointed, *defined(kafka_start="latest"))
        job = self.start(*command)
        self.await_checkpoints(job, 1)
        job.kill()
        self.produce(["while it was down"])
        job = self.start(*command, "--parallelism", 3)
        self.assertEqual(self.next_value(job), "while it was down")
        self.await_checkpoints(job, 2)
        job.kill()

        self.produce(["passed over"])
        job.wait()
        job = self.start(*command, *defined(checkpoint_guarantee="at-most-once"))
        self.await_checkpoints(job, 2)
        self.produce(["present"])
        self.assertEqual(self.next_value(job), "present")

    def test_only_committed_data_is_read(self):
        def writer(name, value):
            options = ["-X", f"transactional.id={name}", "-p", "0", "-t", self.topic, "-b", self.kafka.brokers]
            process = subprocess.Popen(["kcat", "-q", "-P", *options], stdin=subprocess.PIPE)
            self.addCleanup(process.__exit__, None, None, None)
            self.addCleanup(process.kill)
            process.stdin.write(f"{value}\n".encode() * 5000)
            process.stdin.flush()
            self.until(lambda: value in self.consume("-X", "isolation.level=read_uncommitted"))
            return process

        self.produce(["committed"], "-p", 0, "-X", "transactional.id=one")
        writer("two", "aborted").kill()
        self.produce(["behind"], "-p", 0)
        self.assertEqual(self.values(), ["committed"])
        self.produce(["elsewhere"], "-p", 1, "-X", "transactional.id=two")  # which aborts the open one
        self.until(lambda: "elsewhere" in self.consume())
        self.assertEqual(self.values(), ["behind", "committed", "elsewhere"])

    def test_each_partition_has_its_own_watermark(self):
        for partition, start in enumerate((100_000, 0, 50_000, 1000)):
            self.produce([event("a", start + n) for n in range(0, 2000, 100)], "-p", partition)
        result = run(*self.job("windows", *TO_END))
        self.assertEqual(result.stderr, "")
        self.assertEqual(sorted(json.loads(line)["value"] for line in result.stdout.splitlines()), [10] * 6 + [20])

        # Four of the tasks have no partition, and must not hold the first window back.
        job = self.start(*self.job("windows", "--parallelism", 8))
        self.assertEqual(json.loads(self.next_line(job))["window"]["end"], "1970-01-01T00:00:01Z")

    def test_new_partitions_are_read_from_their_start(self):
        self.produce(["first"])
        latest = defined(kafka_start="latest", kafka_discovery="100ms")
        down = self.start(*self.job("print", *self.checkpointed, *latest))
        self.await_checkpoints(down, 1)
        self.stop(down)
        live = self.start(*self.job("print", "--parallelism", 5, *latest[2:]))
        self.assertEqual(self.next_value(live), "first")
        self.kafka.tool("TopicCommand", "--alter", "--topic", self.topic, "--partitions", 6)
        for partition in (4, 5):
            self.produce([f"in {partition}"], "-p", partition)
        resumed = self.start(*self.job("print", *self.checkpointed, *latest))
        for job in (live, resumed):
            self.assertCountEqual([self.next_value(job), self.next_value(job)], ["in 4", "in 5"])

    def test_a_record_behind_the_watermark_in_a_new_partition_is_late(self):
        for partition in range(4):
            self.produce([event("a", 1000), event("a", 9000)], "-p", partition)
        job = self.start(*self.job("windows", "--parallelism", 5, *defined(kafka_discovery="100ms")))
        self.assertEqual(json.loads(self.next_line(job))["value"], 4)
        self.kafka.tool("TopicCommand", "--alter", "--topic", self.topic, "--partitions", 5)
        for partition in (4, 0, 1, 2, 3):
            self.produce([event("b", 3000)] * (partition == 4) + [event("a", 20_000)], "-p", partition)
        self.assertEqual(json.loads(self.next_line(job))["window"]["end"], "1970-01-01T00:00:10Z")
        self.assertRegex(self.stop(job)[1], "1 record.* late|late.* 1 record")

    def test_a_topic_that_is_deleted_or_made_anew(self):
        self.produce(["a", "b"], "-p", 1)
        suspended = self.start(*self.job("print", *self.checkpointed))
        running = self.start(*self.job("print", *defined(kafka_timeout="2s", kafka_discovery="100ms")))
        for job in (suspended, running):
            self.assertEqual([self.next_value(job), self.next_value(job)], ["a", "b"])
        self.stop(suspended)
        self.kafka.tool("TopicCommand", "--delete", "--topic", self.topic)
        self.assertEqual(running.wait(TIMEOUT), 1)
        self.assertIn(f"no topic '{self.topic}'", running.stderr.read().decode())

        self.produce(["x", "y", "z"], "-p", 1)
        message = self.failure(*self.job("print", *self.checkpointed))
        self.assertRegex(message, "partition 1 .* made anew")
        self.assertEqual(self.values(*self.checkpointed, "-D", re.search(r"-D (\S+)", message)[1]), ["x", "y", "z"])

    def test_a_topic_that_is_made_anew_under_running_jobs(self):
        self.produce(["a", "b"], "-p", 1)
        self.produce(["c", "d"], "-p", 2)
        patient = defined(kafka_timeout="2min", kafka_discovery="1h")
        strict = self.start(*self.job("print", *patient, *self.checkpointed))
        lenient = self.start(*self.job("print", *patient, *defined(kafka_consumer_auto_offset_reset="earliest")))
        for job in (strict, lenient):
            self.assertCountEqual([self.next_value(job) for _ in range(4)], "abcd")
        # This one has read nothing, and the new topic has no message for it to read.
        idle = self.start(*self.job("print", "--checkpoint-dir", self.folder / "idle", *defined(kafka_start="latest", kafka_discovery="100ms")))
        self.until(lambda: any((self.folder / "idle").glob("latest-*")))

        for job in (strict, lenient, idle):
            freeze(job.pid)
        self.kafka.tool("TopicCommand", "--delete", "--topic", self.topic)
        self.produce(["v", "w"], "-p", 2)
        self.produce(["x", "y"], "-p", 1)
        idle.send_signal(signal.SIGCONT)
        self.assertEqual(idle.wait(TIMEOUT), 1)
        self.assertRegex(idle.stderr.read().decode(), "partition 1 .* made anew")

        self.produce(["z"], "-p", 1)
        for job in (strict, lenient):
            job.send_signal(signal.SIGCONT)
        output, errors = strict.communicate(timeout=TIMEOUT)
        self.assertEqual((strict.returncode, output), (1, b""))
        self.assertRegex(errors.decode(), "partition 1 .* made anew")
        self.assertRegex(self.failure(*self.job("print", *self.checkpointed)), "partition 1 .* made anew")
        self.assertCountEqual([self.next_value(lenient) for _ in range(5)], "vwxyz")
        self.assertEqual(self.stop(lenient)[0], "")

    def test_a_new_topic_that_has_the_end_of_a_transaction_at_the_old_offset(self):
        self.produce(["a", "b", "c"], "-p", 0)
        job = self.start(*self.job("print", *defined(kafka_timeout="2min")))
        self.assertEqual([self.next_value(job) for _ in range(3)], ["a", "b", "c"])
        freeze(job.pid)
        self.kafka.tool("TopicCommand", "--delete", "--topic", self.topic)
        self.produce(["w", "x"], "-p", 0, "-X", f"transactional.id={self.topic}")
        self.until(lambda: len(self.consume()) == 2)  # the commit is written
        self.produce(["y", "z"], "-p", 0)
        job.send_signal(signal.SIGCONT)
        output, errors = job.communicate(timeout=TIMEOUT)
        self.assertEqual((job.returncode, output), (1, b""))
        self.assertRegex(errors.decode(), "partition 0 .* made anew")

    def test_times_that_are_out_of_order_do_not_look_like_a_new_topic(self):
        job = None
        for day in (9, 3, 5, 1):
            self.lines(*self.job("send"), input=keyed(str(day), f"2024-03-0{day}"))
            job = job or self.start(*self.job("print", *defined(kafka_discovery="10ms")))
            self.assertEqual(self.next_value(job), str(day))
            time.sleep(0.6)  # for the next check
        self.assertEqual(self.stop(job)[0], "")

    def test_a_job_with_an_end_ends_after_an_offset_reset(self):
        def send(value, count):
            """All have one time, so only the partition's length shows that it is another."""
            self.lines(*self.job("send"), input=count * f"{keyed(value, '2024-03-01')}\n")

        send("old", 50_000)  # more than a pipe holds, so the job is suspended halfway
        job = self.start(*self.job("print", *self.checkpointed, *TO_END))
        self.next_value(job)
        self.stop(job)
        savepoint = ["--from-savepoint", max(self.checkpoints.glob("checkpoint-*"))]
        earliest = defined(kafka_consumer_auto_offset_reset="earliest")
        self.kafka.tool("TopicCommand", "--delete", "--topic", self.topic)
        send("new", 1)
        self.assertIn("it ends at 1, so it has been cut short or made anew", self.failure(*self.job("print", *TO_END, *savepoint)))
        self.assertEqual(self.values(*savepoint, *earliest), ["new"])
        self.assertEqual(self.values(*savepoint, *defined(kafka_consumer_topic_auto_offset_reset="largest")), [])

        # Now it has the job's offset, but not its end.
        send("new", 49_998)
        self.assertIn("up to offset 50000: it ends at 49999", self.failure(*self.job("print", *TO_END, *savepoint)))
        self.assertEqual(set(self.values(*savepoint, *earliest)), {"new"})

    def test_a_corrupt_batch_is_found(self):
        for value in ("before", "amount=100", "after"):
            self.produce([value], "-p", 0)
        with open(self.kafka.folder / f"data/{self.topic}-0/{0:020}.log", "r+b") as segment:
            segment.seek(segment.read().index(b"=100"))
            segment.write(b"=900")
        result = run(*self.job("print", *TO_END))
        self.assertEqual(result.returncode, 1)
        self.assertNotRegex(result.stdout, "amount|after")
        self.assertRegex(result.stderr, f"cannot read {self.topic}, partition 0: .*offset 1 .*CRC32C")

    def test_a_job_with_an_end_reads_a_partition_made_anew_but_not_one_added(self):
        self.produce(["old"] * 50_000, "-p", 1)  # more than a pipe holds, so the job is suspended halfway
        job = self.start(*self.job("print", *self.checkpointed, *TO_END))
        self.next_value(job)
        self.stop(job)
        self.kafka.tool("TopicCommand", "--delete", "--topic", self.topic)
        self.kafka.tool("TopicCommand", "--create", "--topic", self.topic, "--partitions", 5)
        self.produce(["new"] * 50_000, "-p", 1)
        self.produce(["added"], "-p", 4)
        values = self.values(*self.checkpointed, *defined(kafka_consumer_auto_offset_reset="earliest"))
        self.assertEqual((len(values), set(values)), (50_000, {"new"}))

    def test_the_group_has_only_what_a_checkpoint_has(self):
        def lags():
            table = self.kafka.tool("consumer.group.ConsumerGroupCommand", "--describe", "--group", "watched")
            return [int(line.split()[5]) for line in table.splitlines() if line.startswith("watched")]

        self.produce(["a", "b", "c"], "-p", 1, "-X", "transactional.id=watched")
        flags = [*self.checkpointed, *defined(checkpoint_interval="1h", kafka_discovery="10ms")]
        job = self.start(*self.job("print", *flags, *defined(kafka_properties_group_id="watched")))
        self.assertEqual([self.next_value(job) for _ in range(3)], ["a", "b", "c"])
        self.assertEqual(sorted(lags()), [0, 0, 0, 4])  # the transaction's mark has an offset
        self.stop(job)
        self.assertEqual(lags(), [0, 0, 0, 0])

    def test_a_gap_is_named(self):
        self.produce(["a"], "-p", 1)
        job = self.start(*self.job("print", *self.checkpointed))
        self.next_value(job)
        self.stop(job)
        self.produce(["b", "c", "d"], "-p", 1)
        cut = self.write("cut.json", json.dumps({"partitions": [{"topic": self.topic, "partition": 1, "offset": 3}]}))
        self.kafka.tool("DeleteRecordsCommand", "--offset-json-file", cut)
        message = self.failure(*self.job("print", *self.checkpointed))
        self.assertIn(f"partition 1 of '{self.topic}' from offset 1: offsets 1 to 2 have been deleted", message)

        other = ["kafka_jobs", "print", self.kafka.brokers, "other", *self.checkpointed]
        self.assertIn(f"it read the topic '{self.topic}', and now reads 'other'", self.failure(*other))
        self.assertEqual(self.values(*self.checkpointed, "-D", re.search(r"-D (\S+)", message)[1]), ["d"])

    def test_bad_records(self):
        self.produce([f"a|{event('a', 1)}", 'b|{"key": "b", "ti', "c|", event("d", 2)], "-p", 0, "-K|", "-Z")
        self.assertIn(f"{self.topic}, partition 0, offset 1: ", self.failure(*self.job("events", *TO_END)))
        good = ["a 1970-01-01T00:00:00.001Z", "d 1970-01-01T00:00:00.002Z"]
        self.assertEqual(self.lines(*self.job("events", *TO_END, *defined(read_skipBadRecords="true"))), good)

        def diverted(*flags):
            keys = [line[0] for line in self.lines(*self.job("events", *TO_END, "-D", f"bad={self.folder}/bad", *flags))]
            return keys, [json.loads(line) for line in (self.folder / "bad").read_text().splitlines()]

        keys, [cut, tombstone] = diverted()
        self.assertEqual((keys, cut["line"], cut["text"]), (["a", "d"], 1, '{"key": "b", "ti'))
        self.assertIn("tombstone", tombstone["message"])
        keys, [keyless] = diverted("-D", "own=true")
        self.assertEqual(keys, ["a", "b", "c"])
        self.assertEqual(keyless["message"], f"{self.topic}, partition 0, offset 3: it has no key")

    def test_a_blank_value_is_a_bad_record(self):
        self.produce(["a|"], "-p", 0, "-K|")
        self.assertIn("offset 0: its value is blank", self.failure(*self.job("events", *TO_END)))

    def test_a_missing_topic_is_not_made(self):
        self.assertIn(f"has no topic '{self.topic}'", self.failure(*self.job("print", *defined(kafka_timeout="2s"))))

    def test_an_idle_job_sleeps_and_wakes(self):
        self.produce(["one"])
        job = self.start(*self.job("print", *defined(kafka_discovery="1h")))
        self.assertEqual(self.next_value(job), "one")

        def ticks():
            return sum(map(int, Path(f"/proc/{job.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]))

        before = ticks()
        time.sleep(1)
        self.assertLess(ticks() - before, 20)
        for value in ("two", "three"):
            self.produce([value])
            self.assertEqual(self.next_value(job), value)

    def test_tls_and_sasl_from_yaml(self):
        settings = self.write(
            "secure.yaml",
            f"""
            osprey.kafka:
              timeout: 3s
              properties:
                security.protocol: SASL_SSL
                ssl.ca.location: {self.kafka.certificate}
                ssl.endpoint.identification.algorithm: none
                sasl: {{mechanism: PLAIN, username: osprey, password: {PASSWORD}}}
            """,
        )
        secure = [self.kafka.secure_brokers, self.topic, "--config", settings]
        line = json.dumps({"value": "hush", "headers": [], "time": "1970-01-01", "partition": 0, "offset": 0})
        slow = defined(kafka_timeout="1min")
        self.lines("kafka_jobs", "send", *secure, *slow, *self.checkpointed, input=line)
        self.assertIn('"hush"', self.lines("kafka_jobs", "print", *secure, *slow, *TO_END)[0])

        shown = run("kafka_jobs", "print", *secure, "--print-config", "--print-dag=json").stdout
        self.assertIn("sasl.password", shown)
        self.assertNotIn(PASSWORD, shown)
        message = self.failure("kafka_jobs", "print", *secure, *slow, *defined(kafka_consumer_sasl_password="guess"))
        self.assertIn("refuses the login", message)
        self.assertNotIn("guess", message)
        self.assertNotIn("SCRAM", message)

        scram = ["kafka_jobs", "print", *secure, *slow, *TO_END, *defined(kafka_consumer_sasl_mechanisms="SCRAM-SHA-256")]
        if ctypes.CDLL("librdkafka.so.1").rd_kafka_version() >= 0x020601FF:
            self.assertIn('"hush"', self.lines(*scram)[0])
        else:
            self.assertRegex(self.failure(*scram), r"refuses the login: .* SCRAM .* needs librdkafka 2\.6\.1 or later")


class Outages(KafkaCase):
    def test_a_short_one_is_ridden_out_and_a_long_one_is_an_error(self):
        def line(value):
            return json.dumps({"value": value, "headers": [], "time": "1970-01-01", "partition": 0, "offset": 0}).encode() + b"\n"

        self.produce(["before"])
        patient, hasty = defined(kafka_timeout="2min"), defined(kafka_timeout="3s", kafka_discovery="100ms")
        readers = [self.start(*self.job("print", *flags)) for flags in (patient + hasty[2:], hasty)]
        writers = [self.start(*self.job("send", *flags)) for flags in (patient, hasty)]
        for writer in writers:
            writer.stdin.write(line("sent"))
            writer.stdin.flush()
        for reader in readers:
            self.assertCountEqual([self.next_value(reader) for _ in range(3)], ["before", "sent", "sent"])

        self.kafka.kill()
        for writer, value in zip(writers, ("during", "lost")):
            writer.stdin.write(line(value))
            writer.stdin.flush()
        for job in (readers[1], writers[1]):  # the writer's input is still open
            self.assertEqual(job.wait(TIMEOUT), 1)
            self.assertIn(f"cannot reach Kafka at {self.kafka.brokers} within 3s", job.stderr.read().decode())
        self.kafka.start()
        self.assertEqual(self.next_value(readers[0]), "during")
        self.assertIn("is back", self.stop(readers[0])[1])
        self.stop(writers[0], status=143)  # its input has not ended
