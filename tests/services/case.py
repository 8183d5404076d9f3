"""What the tests of services share. One broker serves them all, and each test has its own topic."""

import atexit
import contextlib
import functools
import json

from harness import TIMEOUT, Case, run
from platform_servers import Postgres, Registry
from servers import Kafka

servers = contextlib.ExitStack()
atexit.register(servers.close)


@functools.cache
def broker():
    return servers.enter_context(Kafka())


@functools.cache
def database():
    return servers.enter_context(Postgres())


@functools.cache
def registry():
    return servers.enter_context(Registry())


def defined(**keys):
    """Flags for keys under osprey, with _ for a dot."""
    return [word for key, value in keys.items() for word in ("-D", f"osprey.{key.replace('_', '.')}={value}")]


TO_END = defined(kafka_stopAtEnd="true")


class ServiceCase(Case):
    def stop(self, process, status=0):
        process.terminate()
        output, errors = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, status, errors.decode())
        return output.decode(), errors.decode()


class KafkaCase(ServiceCase):
    def setUp(self):
        super().setUp()
        self.kafka = broker()
        self.kafka.start()
        self.topic = self.id().rsplit(".", 1)[1]
        self.checkpoints = self.folder / "checkpoints"
        self.checkpointed = ["--checkpoint-dir", self.checkpoints, *defined(checkpoint_interval="20ms")]

    def produce(self, lines, *options, topic=None):
        text = "".join(f"{line}\n" for line in lines)
        self.kafka.kcat("-P", "-t", topic or self.topic, *options, given=text.encode())

    def consume(self, *options, topic=None):
        wait = ["-X", "fetch.wait.max.ms=10"]
        return self.kafka.kcat("-C", "-e", "-t", topic or self.topic, *wait, *options).decode().splitlines()

    def job(self, name, *flags):
        return ["kafka_jobs", name, self.kafka.brokers, self.topic, *flags]

    def messages(self, *flags):
        return [json.loads(line) for line in self.lines(*self.job("print", *TO_END, *flags))]

    def values(self, *flags):
        return sorted(message["value"] for message in self.messages(*flags))

    def next_value(self, process):
        return json.loads(self.next_line(process))["value"]

    def failure(self, *command, status=1, **options):
        result = run(*command, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def await_checkpoints(self, process, count):
        def latest():
            if process.poll() is not None:
                self.fail(f"the job has ended: {process.stderr.read().decode()}")
            return max((int(mark.name[7:]) for mark in self.checkpoints.glob("latest-*")), default=0)

        wanted = latest() + count
        self.until(lambda: latest() >= wanted)
