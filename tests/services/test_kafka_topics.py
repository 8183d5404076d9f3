"""A source with several topics, or a pattern."""

import json

from case import TO_END, KafkaCase, defined
from pipelines import PipelineCase, step


class Topics(KafkaCase, PipelineCase):
    def reader(self, **properties):
        return self.pipeline(read=step("readKafka", brokers=self.kafka.brokers, format="text", **properties), out=step("writeLines", "read", field="line"))

    def test_the_manuals_example(self):
        for topic in "web", "app", "logs-1", "logs-2", "old-logs-3":
            self.produce([topic], topic=topic)
        self.assertEqual(self.lines("platform", "topics", "-D", f"brokers={self.kafka.brokers}", *TO_END, "--parallelism", 3), ["app", "logs-1", "logs-2", "web"])

    def test_topics_are_added_and_left_out_between_runs(self):
        a, b = self.topic + "a", self.topic + "b"
        for run, (topics, expected) in enumerate([([a], ["a0"]), ([a, b], ["a1", "b0", "b1"]), ([b], ["b2"]), ([b, a], ["a2", "a3", "b3"])]):
            for topic in a, b:
                self.produce([f"{topic[-1]}{run}"], topic=topic)
            job = self.launch(self.reader(topic=topics), *self.checkpointed, "--parallelism", 1 + run % 3)
            self.assertEqual(sorted(self.next_line(job) for _ in expected), expected)
            self.assertEqual(self.stop(job)[0], "")

    def test_topics_appear_and_are_deleted_while_the_job_runs(self):
        file = self.pipeline(read=step("readKafka", brokers=self.kafka.brokers, topicPattern=self.topic + "-.*"), timed=step("eventTime", "read", field="at", epochUnit="1s", outOfOrder="0s", idleAfter="500ms"),
                             count=step("aggregate", "timed", tumbling="10s", count="n"), out=step("writeJsonLines", "count"))
        job = self.launch(file, *self.checkpointed, "--parallelism", 2, *defined(kafka_discovery="100ms"))
        self.await_checkpoints(job, 2)
        for round, name in enumerate("aba"):
            self.produce([json.dumps({"at": 10 * round + at}) for at in (1, 2, 10)], "-p", 0, topic=f"{self.topic}-{name}")
            self.assertEqual(json.loads(self.next_line(job))["n"], 3 if round else 2)
            if name == "b":
                self.kafka.tool("TopicCommand", "--delete", "--topic", self.topic + "-a")
                for _task in range(2):
                    self.until(lambda: "-a' is gone" in self.next_line(job, job.stderr))
        self.stop(job)
