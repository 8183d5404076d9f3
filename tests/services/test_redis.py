import os
import time

from case import ServiceCase, defined
from harness import TIMEOUT, run
from pipelines import PipelineCase, step
from processes import freeze
from servers import PASSWORD, Redis


class OnRedis(ServiceCase):
    def report(self, store, *flags):
        return run("ad_report", "-D", "table=ads", *defined(tables_store=store), *flags)

    def test_the_suite_of_tables(self):
        with Redis() as redis:
            environment = {**os.environ, "OSPREY_TEST_STORE": redis.url}
            result = run("osprey_tests", "--source-file=*/tests/tables/any_store*", env=environment)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
            self.assertIn("osprey:", redis.cli("keys", "*"))

    def test_redis_cli_reads_the_counts(self):
        with Redis() as redis:
            self.assertEqual(self.report(redis.url + "/3").stderr, "")
            self.assertEqual(redis.cli("-n", 3, "hget", "osprey:ads", "clicks country Kenya"), "2\n")
            redis.cli("set", "osprey:ads", "no hash")
            self.assertRegex(self.report(redis.url).stderr, "cannot use the table 'ads' of Redis at .*WRONGTYPE")

    def test_passwords(self):
        with Redis("--requirepass", PASSWORD, "--user", "ada", "on", ">p@:s%", "~*", "+@all") as redis:
            place = redis.url.removeprefix("redis://")
            self.assertIn("NOAUTH", self.report(redis.url).stderr)
            self.assertIn("WRONGPASS", self.report(f"redis://:guess@{place}").stderr)
            for flags in (
                [f"redis://:{PASSWORD}@{place}"],
                [redis.url, *defined(tables_password=PASSWORD)],
                [f"redis://ada:p@:s%25@{place}"],
            ):
                self.assertEqual(self.report(*flags).returncode, 0)
                shown = self.report(*flags, "--print-config", "--print-dag").stdout
                self.assertIn(place, shown)
                self.assertNotRegex(shown, f"{PASSWORD}|s%25")

    def test_a_scan_outlasts_a_restart(self):
        keys = [f"{number:020}" for number in range(20_000)]  # more than a pipe holds, so the scan waits
        with Redis() as redis:
            redis.cli("hset", "osprey:large", *(word for key in keys for word in (key, "v")))
            job = self.start("kafka_jobs", "keys", "large", *defined(tables_store=redis.url))
            first = self.next_line(job)
            redis.kill()
            redis.start()
            rest, errors = job.communicate(timeout=TIMEOUT)
            self.assertEqual(job.returncode, 0, errors)
            self.assertEqual(len(found := [first, *rest.decode().split()]), len(keys))
            self.assertEqual(set(found), set(keys))

    def test_a_server_that_is_gone_or_silent(self):
        with Redis() as redis:
            freeze(redis.process.pid)
            self.assertRegex(self.report(redis.url, *defined(tables_timeout="1s")).stderr, "within 1s.*does not answer")
        result = self.report(redis.url, *defined(tables_timeout="1s"))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "cannot reach Redis at .* within 1s.*Connection refused")


class ChangingRedis(PipelineCase):
    def writer(self, redis, *flags):
        file = self.pipeline(read=step("readJsonLines", path="-"), out=step("writeTable", "read", table="t", by=["k"], value=["v"]))
        return self.launch(file, *defined(tables_store=redis.url), *flags)

    def put(self, job, redis, value):
        self.feed(job, {"k": "a", "v": value})
        self.until(lambda: redis.cli("hget", "osprey:t", "a") == f"{value}\n")

    def assert_refused(self, job, policy):
        self.assertEqual(job.wait(TIMEOUT), 1)
        self.assertRegex(job.stderr.read().decode(), f"table 't' of Redis at .* maxmemory-policy is {policy}.*osprey.tables.allowEviction")

    def test_a_policy_that_can_evict_a_table_is_refused_unless_it_is_allowed(self):
        with Redis("--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru") as redis:
            self.put(running := self.writer(redis), redis, 1)
            for policy in ("allkeys-lfu", "allkeys-random", "allkeys-lru"):
                redis.cli("config", "set", "maxmemory-policy", policy)
                self.assert_refused(self.writer(redis), policy)
            self.put(self.writer(redis, *defined(tables_allowEviction="true")), redis, 2)
            time.sleep(1)  # for which the policy that the job last read holds
            self.feed(running, {"k": "a", "v": 3})
            self.assert_refused(running, "allkeys-lru")

            redis.cli("acl", "setuser", "default", "-info")
            self.assert_refused(self.writer(redis), "allkeys-lru")
            redis.cli("acl", "setuser", "default", "-config")
            self.put(blind := self.writer(redis), redis, 4)
            self.assertEqual(self.end(blind)[1].count("cannot tell whether"), 1)

    def test_a_refusal_that_can_pass_is_waited_out(self):
        with Redis() as redis:
            self.put(job := self.writer(redis), redis, 0)
            for value, (reply, name, trouble) in enumerate((("NOREPLICAS", "min-replicas-to-write", 1), ("OOM", "maxmemory", 1)), 1):
                redis.cli("config", "set", name, trouble)
                self.feed(job, {"k": "a", "v": value})
                self.until(lambda: f"errorstat_{reply}" in redis.cli("info", "errorstats"))
                redis.cli("config", "set", name, 0)
                self.until(lambda: redis.cli("hget", "osprey:t", "a") == f"{value}\n" or job.poll())
                self.assertIsNone(job.poll(), reply)

            redis.cli("config", "set", "min-replicas-to-write", 1)
            self.feed(hasty := self.writer(redis, *defined(tables_timeout="1s")), {"k": "a", "v": 9})
            self.assertEqual(hasty.wait(TIMEOUT), 1)
            self.assertRegex(hasty.stderr.read().decode(), "within 1s.*NOREPLICAS")

            redis.cli("config", "set", "min-replicas-to-write", 0, "maxclients", 1)  # the first job has the one connection
            self.feed(waiting := self.writer(redis), {"k": "b", "v": 1})
            self.assertIn("waiting up to 30s", self.next_line(waiting, waiting.stderr))
            self.end(job)
            self.end(waiting)
