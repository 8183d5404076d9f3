import json

from case import KafkaCase, defined
from servers import Redis


class AuditMonitor(KafkaCase):
    def test_from_kafka_to_kafka_with_paths_in_redis(self):
        def log(path):
            self.produce([f"2026-01-01 00:00:00,000 INFO a: allowed=true\tugi=eve\tcmd=open\tsrc={path}\tdst=null"])

        def alerts():
            return [json.loads(line)["path"] for line in self.consume(topic="alerts") if line != "made"]

        redis = self.enterContext(Redis())
        redis.cli("hset", "osprey:sensitive_paths", "/keys", "the vault")
        self.produce(["made"], topic="alerts")
        log("/keys/a")
        kafka = {"brokers": self.kafka.brokers, "input": self.topic, "output": "alerts"}
        settings = self.write("kafka.yaml", json.dumps({"kafka": kafka, "refresh": "10ms"}))
        job = self.start("audit_monitor", "--config", settings, *self.checkpointed, *defined(tables_store=redis.url))
        self.assertEqual(self.until(alerts), ["/keys/a"])

        redis.cli("hset", "osprey:sensitive_paths", "/mail/", "added while the job runs")
        redis.cli("hdel", "osprey:sensitive_paths", "/keys")
        self.await_checkpoints(job, 2)
        log("/keys/b")
        log("/mail/c")
        self.until(lambda: len(alerts()) > 1)
        self.stop(job)
        self.assertCountEqual(alerts(), ["/keys/a", "/mail/c"])
        self.assertEqual({key for key in self.consume("-f", "%k\n", topic="alerts") if key}, {"eve"})
