import os
import signal

from case import ServiceCase, defined
from harness import TIMEOUT, run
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
            redis.process.send_signal(signal.SIGSTOP)
            self.assertRegex(self.report(redis.url, *defined(tables_timeout="1s")).stderr, "within 1s.*does not answer")
        result = self.report(redis.url, *defined(tables_timeout="1s"))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "cannot reach Redis at .* within 1s.*Connection refused")
