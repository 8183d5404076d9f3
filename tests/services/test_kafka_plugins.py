from case import KafkaCase
from pipelines import PipelineCase, step


class InYaml(KafkaCase, PipelineCase):
    def test_a_topic_is_written_and_read_back(self):
        rows = [{"line": "a", "k": 1}, {"line": "b", "k": None}]
        for form, back in ("json", rows), ("text", [{"line": "a"}, {"line": "b"}]):
            topic = dict(brokers=self.kafka.brokers, topic=self.topic + form, format=form)
            self.osprey("run", self.pipeline(rows=self.source("rows", rows), out=step("writeKafka", "rows", key="k", **topic)))
            self.assertCountEqual(self.consume("-f", "%k\n", topic=topic["topic"]), ["1", ""])
            self.assertCountEqual(self.results(read=step("readKafka", startAt="earliest", stopAtEnd=True, **topic)), back)
