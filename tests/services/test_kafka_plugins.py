import json
import signal
import time

from case import KafkaCase
from pipelines import PipelineCase, step
from processes import freeze


class InYaml(KafkaCase, PipelineCase):
    def test_a_topic_is_written_and_read_back(self):
        rows = [{"line": "a", "k": 1}, {"line": "b", "k": None}]
        for form, back in ("json", rows), ("text", [{"line": "a"}, {"line": "b"}]):
            topic = dict(brokers=self.kafka.brokers, topic=self.topic + form, format=form)
            self.osprey("run", self.pipeline(rows=self.source("rows", rows), out=step("writeKafka", "rows", key="k", **topic)))
            self.assertCountEqual(self.consume("-f", "%k\n", topic=topic["topic"]), ["1", ""])
            self.assertCountEqual(self.results(read=step("readKafka", startAt="earliest", stopAtEnd=True, **topic)), back)

    def test_event_time_moves_on_in_silence_and_not_in_an_outage(self):
        self.produce(['{"at": 0}'], "-p", 0)
        job = self.launch(self.pipeline(
            read=step("readKafka", brokers=self.kafka.brokers, topic=self.topic, startAt="earliest"), seen=step("print", "read"),
            timed=step("eventTime", "read", field="at", epochUnit="1s", outOfOrder="0s", advanceWhenIdle="500ms"),
            count=step("aggregate", "timed", tumbling="6s", count="n"), out=step("writeJsonLines", "count")))
        self.assertEqual(self.next_line(job), "at=0")
        self.addCleanup(self.kafka.process.send_signal, signal.SIGCONT)
        freeze(self.kafka.process.pid)
        time.sleep(8)  # would close the window if it counted as silence
        self.kafka.process.send_signal(signal.SIGCONT)
        self.produce(['{"at": 5.9}'], "-p", 0)
        self.assertEqual(self.next_line(job), "at=5.9")
        self.assertEqual(json.loads(self.next_line(job))["n"], 2)

    def test_a_changelog_is_written_with_tombstones_and_read_back(self):
        rows = [{"a": a, "b": "x", "n": n} for a, n in ((1, 1), (2, 2), (1, 3), (2, 0), (3, 0))]
        for by, keys in (["a"], ["1", "2"]), (["a", "b"], ['{"a":1,"b":"x"}', '{"a":2,"b":"x"}']):
            topic = dict(brokers=self.kafka.brokers, topic=f"{self.topic}-{len(by)}")
            self.osprey("run", self.pipeline(rows=self.source("rows", rows), last=step("latest", "rows", by=by, deleteWhen="n == 0"), out=step("upsertKafka", "last", **topic)))
            written = [line.rsplit(" ", 1) for line in self.consume("-f", "%k %S\n", topic=topic["topic"])]
            self.assertCountEqual([(key, size == "-1") for key, size in written], [(keys[0], False), (keys[0], False), (keys[1], False), (keys[1], True)])
            read = step("readKafkaChangelog", by=by, stopAtEnd=True, **topic)
            self.assertEqual(self.results("--parallelism", 2, read=read, rows=step("snapshot", "read")), [rows[2]])
