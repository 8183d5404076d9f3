"""Runs writeHttp and httpLookUp against servers of the test's own, on the loopback address."""

import base64
import json
import random
import socket
import threading
import time
import unittest
from collections import Counter
from urllib.parse import parse_qs, unquote, urlsplit

from harness import ROOT, run
from pipelines import PipelineCase, step
from web_server import HANG_UP, WebServer, in_turn, make_certificate

CHECKPOINTED = ["--checkpoint-dir", "state", "-D", "osprey.checkpoint.interval=30ms"]
AT_MOST_ONCE = ["-D", "osprey.operators.post.guarantee=at-most-once"]
AWKWARD = ["a/../../admin", "x?y=1&z#w", "é %2F+", "a\r\nX-Evil: 1", '"},{"', "{user}", "@evil.example"]


class HttpCase(PipelineCase):
    def serve(self, *args, **options):
        return self.enterContext(WebServer(*args, **options))

    def post(self, records, *flags, status=0, **properties):
        file = self.pipeline(read=self.source("in", records), post=step("writeHttp", "read", **properties))
        return self.osprey("run", file, *flags, status=status)

    def look_up(self, records, *flags, **properties):
        return self.results(*flags, read=self.source("in", records), look=step("httpLookUp", "read", **properties))


class Posting(HttpCase):
    def test_records_go_in_order_as_json_each_with_a_key_of_its_own(self):
        server, records = self.serve(), [{"n": n % 3, "text": "é\n"} for n in range(30)]
        self.post(records, url=server.url + "/in", headers={"X-Team": "ops"})
        self.post(records, "--workers", 2, url=server.url + "/in", headers={"X-Team": "ops"})
        self.assertEqual([each.json for each in server.requests], records * 2)
        self.assertEqual(len({each.key for each in server.requests}), 60)
        seen = {(each.method, each.path, each.headers["Content-Type"], each.headers["X-Team"]) for each in server.requests}
        self.assertEqual(seen, {("POST", "/in", "application/json", "ops")})

    def test_batches_are_cut_by_count_by_size_and_by_time(self):
        server = self.serve()
        for flags in [], CHECKPOINTED:
            self.post([{"n": n} for n in range(25)], *flags, url=server.url, batch=10)
        self.post([{"text": "x" * 400_000}] * 3, url=server.url, batch=10)
        self.assertEqual([len(each.json) for each in server.requests], [10, 10, 5, 10, 10, 5, 2, 1])
        for flags in [], ["--checkpoint-dir", "hourly", "-D", "osprey.checkpoint.interval=1h"]:
            server.requests.clear()
            post = step("writeHttp", "read", url=server.url, batch=10, batchDelay="50ms")
            self.feed(self.launch(self.pipeline(read=step("readJsonLines", path="-"), post=post), *flags), {"n": 1})
            self.assertEqual(self.until(lambda: server.requests)[0].json, [{"n": 1}])

    def test_temporary_failures_are_tried_again_with_the_same_key(self):
        server = self.serve(in_turn(500, HANG_UP, 408, (429, "", {"Retry-After": 2})))
        self.post([{"n": 1}], url=server.url)
        self.assertEqual(list(Counter(each.key for each in server.requests).values()), [5])
        self.assertGreaterEqual(server.requests[4].time - server.requests[3].time, 2)
        self.assertRegex(self.errors, r"post: trying again for up to 5min: \S+ has answered 429(.|\n)*the server is back")

    def test_a_server_that_starts_late_gets_everything(self):
        with socket.create_server(("127.0.0.1", 0)) as reserved:
            port = reserved.getsockname()[1]
        job = self.launch(self.pipeline(read=self.source("in", [{"n": 1}, {"n": 2}]), post=step("writeHttp", "read", url=f"http://127.0.0.1:{port}")))
        self.assertIn("trying again", self.next_line(job, job.stderr))
        server = self.serve(port=port)
        self.end(job)
        self.assertEqual([each.json["n"] for each in server.requests], [1, 2])

    def test_retries_have_a_limit(self):
        self.assertIn("has answered 503: busy (retryFor is 200ms)", self.post([{}], url=self.serve(lambda _: (503, "busy")).url, retryFor="200ms", status=1))
        server = self.serve(lambda _: (429, "", {"Retry-After": 3600}))
        self.assertIn("asks to wait for 1h", self.post([{}], url=server.url, status=1))
        self.assertIn("timed out", self.post([{}], url=self.serve(lambda _: time.sleep(5)).url, timeout="100ms", retryFor="0s", status=1))

    def test_a_refusal_fails_the_job_unless_failures_are_read(self):
        server = self.serve(lambda request: (422, "no even numbers") if request.json["n"] % 2 == 0 else 201)
        records = [{"n": n} for n in (1, 2, 3)]
        self.assertRegex(self.post(records, url=server.url, status=1), "post.*has answered 422: no even numbers. .* read the output failures")
        self.assertEqual([each.json["n"] for each in server.requests], [1, 2])
        file = self.pipeline(read=self.source("in", records), post=step("writeHttp", "read", url=server.url), out=step("writeJsonLines", "post.failures"))
        for flags in [], CHECKPOINTED:
            self.assertEqual(json.loads(self.osprey("run", file, *flags)), {"body": '{"n":2}', "message": f"{server.url} has answered 422: no even numbers"})

    def test_a_replay_has_the_same_keys_through_kills(self):
        for name, options in {"single": {}, "several": {"inFlight": 8}, "batches": {"batch": 3}}.items():
            chance, server = random.Random(1), self.serve(lambda _: time.sleep(0.002) or 200)
            records = [{"n": n % 150} for n in range(600)]
            log = self.write("in", "")
            file = self.pipeline(read=step("readJsonLines", path=str(log), follow=True), post=step("writeHttp", "read", url=server.url, **options))
            flags = ["--checkpoint-dir", name, "-D", "osprey.checkpoint.interval=30ms"]

            def applied():
                bodies = {each.key: each.json for each in list(server.requests)}.values()
                return Counter(record["n"] for body in bodies for record in (body if name == "batches" else [body]))

            for start in range(0, 600, 100):
                job, before = self.launch(file, *flags), len(server.requests)
                with log.open("a") as text:
                    text.write("".join(json.dumps(each) + "\n" for each in records[start : start + 100]))
                self.until(lambda: len(server.requests) > before + 3)
                time.sleep(chance.uniform(0, 0.05))
                job.kill()
                job.wait()
            job = self.launch(file, *flags)
            self.until(lambda: applied().total() >= 600 and (self.folder / f"run/{job.pid}.job").exists())
            self.osprey("drain")
            self.end(job)
            self.assertEqual(applied(), Counter(each["n"] for each in records), name)
            self.assertGreater(len(server.requests), len({each.key for each in server.requests}), "nothing was replayed")

    def test_an_at_most_once_sink_repeats_nothing_beside_an_exact_one(self):
        server, log = self.serve(lambda _: time.sleep(0.002) or 200), self.write("in", "")
        file = self.pipeline(read=step("readJsonLines", path=str(log), follow=True), page=step("writeHttp", "read", url=server.url),
                             out=step("writeJsonLines", "read", path="copy"))
        flags = [*CHECKPOINTED, "-D", "osprey.operators.page.guarantee=at-most-once"]
        plan = self.osprey("run", file, *flags, "--print-dag")
        self.assertRegex(plan, r"page:\S+ promises at-most-once")
        self.assertRegex(plan, r"out:\S+ promises exactly-once")
        for start in range(0, 500, 100):
            job, before = self.launch(file, *flags), len(server.requests)
            with log.open("a") as text:
                text.write("".join(f'{{"n":{n}}}\n' for n in range(start, start + 100)))
            self.until(lambda: len(server.requests) > before + 3)
            job.kill()
            job.wait()
        job = self.launch(file, *flags)
        self.until((self.folder / f"run/{job.pid}.job").exists)
        self.osprey("drain")
        self.end(job)
        self.assertEqual(max(Counter(each.body for each in server.requests).values()), 1)
        self.assertEqual((self.folder / "copy").read_text(), log.read_text())

    def test_an_at_most_once_request_that_may_have_been_acted_on_is_not_sent_again(self):
        for number, answer in enumerate([HANG_UP, 502]):
            server = self.serve(in_turn(200, 429, answer))
            self.post([{"n": n} for n in (1, 2, 3)], "--checkpoint-dir", number, *AT_MOST_ONCE, url=server.url)
            self.assertEqual([each.json["n"] for each in server.requests], [1, 2, 2, 3])
            self.assertIn("not sent again", self.errors)

    def test_requests_that_wait_out_an_outage_go_to_the_server_of_a_new_plan(self):
        for number, (flags, batch, arrive) in enumerate([([], {}, [0, 1, 2, 3]), ([], {"batch": 2}, [0, 1, 2, 3]), (AT_MOST_ONCE, {}, [1, 2, 3])]):
            down, up = self.serve(lambda _: 503), self.serve()
            read = self.source("in", [{"n": n} for n in range(4)])
            read["properties"]["follow"] = True
            job = self.launch(self.pipeline(read=read, post=step("writeHttp", "read", url=down.url, **batch)), "--checkpoint-dir", number, *flags)
            self.until(lambda: len(down.requests) > 1)
            self.osprey("apply", self.pipeline(read=read, post=step("writeHttp", "read", url=up.url + "/{n}")))
            self.osprey("drain")
            self.end(job)
            self.assertEqual([each.path for each in up.requests], [f"/{n}" for n in arrive])

    def test_a_new_plan_loses_no_record_with_an_operator_that_it_removes(self):
        server = self.serve(lambda _: 503)
        read, out = self.source("in", [{"n": n} for n in range(50)]), step("writeJsonLines", "read", path="out")
        read["properties"]["follow"] = True
        job = self.launch(self.pipeline(
            read=read, look=step("httpLookUp", "read", url=server.url + "/{n}"), out={**out, "input": "look"},
            post=step("writeHttp", "read", url=server.url, batch=100, batchDelay="1h")), *CHECKPOINTED)
        self.until(lambda: server.requests)
        server.answer = lambda request: 200 if request.body else 503
        self.assertIn("look cannot be removed while records wait", self.osprey("apply", self.pipeline(read=read, out=out), status=1))
        server.answer = lambda _: 404
        self.until(lambda: (self.folder / "out").read_text().count("\n") == 50)
        self.osprey("apply", self.pipeline(read=read, out=out))
        self.osprey("stop")
        self.assertIn("run the file that was applied last", self.end(job)[1])
        self.assertEqual((self.folder / "out").read_text().count("\n"), 50)
        self.assertEqual([len(each.json) for each in server.requests if each.body], [50])


class Safety(HttpCase):
    def test_fields_stay_data(self):
        server = self.serve()
        self.post([{"user": each} for each in AWKWARD], url=server.url + "/users/{user}/alerts?who={user}", headers={"X-User": "<{user}>", "X-Json": '{"a":1}'})
        for user, request in zip(AWKWARD, server.requests, strict=True):
            url = urlsplit(request.path)
            self.assertEqual([unquote(part) for part in url.path.split("/")], ["", "users", user, "alerts"])
            self.assertEqual(parse_qs(url.query), {"who": [user]})
            self.assertEqual(request.headers["X-User"].encode("latin-1").decode(), "<" + user.replace("\r\n", "%0D%0A") + ">")
            self.assertEqual((request.headers["X-Evil"], request.headers["X-Json"], request.json), (None, '{"a":1}', {"user": user}))
        for user in "..", ".", "", None:
            self.assertIn("cannot be in a URL's path", self.post([{"user": user}], url=server.url + "/users/{user}/alerts", status=1))
        self.assertIn("has no field 'usr', only 'user'", self.post([{"user": "a"}], url=server.url + "/{usr}", status=1))
        self.assertEqual(len(server.requests), len(AWKWARD))

    def test_wrong_options_are_refused_before_the_job_starts(self):
        url = "http://127.0.0.1:1"
        for properties, cause in [
            (dict(url="127.0.0.1:1/a"), "must start with http://"), (dict(url="file:///a"), "must start with http://"),
            (dict(url="http://{host}/a"), "not in its scheme, host or port"), (dict(url=url + "{path}"), "not in its scheme, host or port"),
            (dict(url=url + "/a b"), "%20"), (dict(url=url, headers={"A b": "c"}), "cannot be the name of a header"),
            (dict(url=url, headers={"A": "b\nc"}), "has a line break"), (dict(url=url + "/{n}", batch=2), "cannot use the field 'n'"),
        ]:
            file = self.pipeline(read=self.source("in", []), post=step("writeHttp", "read", **properties))
            result = run("osprey", "check", file)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(cause, result.stderr)

    def test_tls_is_verified(self):
        server = self.serve(certificate=(own := make_certificate(self.folder / "own.pem")))
        self.assertIn("is not trusted", self.post([{}], url=server.url, status=1))
        self.assertIn("cannot read the caFile", self.post([{}], url=server.url, caFile="none.pem", status=1))
        self.assertEqual(server.requests, [])
        self.post([{}], url=server.url, caFile=str(own))
        self.assertEqual(len(server.requests), 1)
        other = make_certificate(self.folder / "other.pem", "DNS:other.example")
        self.assertIn("is not trusted", self.post([{}], url=self.serve(certificate=other).url, caFile=str(other), status=1))
        plain = self.serve()
        server.answer = lambda _: (307, "", {"Location": plain.url})
        self.assertIn("to a URL without TLS", self.post([{}], url=server.url, caFile=str(own), status=1))
        self.assertEqual(plain.requests, [])

    def test_credentials_follow_a_redirect_only_within_their_origin(self):
        other = self.serve()
        home = self.serve(in_turn((307, "", {"Location": "/moved"}), (308, "", {"Location": other.url + "/there"})))
        self.post([{"n": 1}], url=home.url.replace("//", "//ann:p%40ss@"), headers={"X-Api-Key": "hush"})
        basic = "Basic " + base64.b64encode(b"ann:p@ss").decode()
        seen = [(each.path, each.headers["Authorization"], each.headers["X-Api-Key"], each.json) for each in home.requests + other.requests]
        self.assertEqual(seen, [("/", basic, "hush", {"n": 1}), ("/moved", basic, "hush", {"n": 1}), ("/there", None, None, {"n": 1})])
        for answer, cause in [((302, "/a"), "only 307 and 308"), ((307, "/a"), "at most 5"), ((307, "file:///a"), "must start with http")]:
            self.assertIn(cause, self.post([{}], url=self.serve(lambda _: (answer[0], "", {"Location": answer[1]})).url, status=1))

    def test_secrets_are_in_no_message_plan_or_checkpoint(self):
        secrets = ["hunter2pass", "tok-12345", "Zq8x7Lm2Vb9Nc4Kd1Rt6Yw3p", "s3cr3t99"]
        server = self.serve(lambda request: (403, f"{request.path} with {request.headers['X-Auth']} for {secrets[0]}"))
        options = dict(url=server.url.replace("//", f"//ann:{secrets[0]}@") + f"/hooks/{secrets[2]}?sig={secrets[3]}", headers={"X-Auth": f"sid={secrets[1]}; a=b"})
        said = self.post([{}], *CHECKPOINTED, **options, status=1)
        self.assertIn("has answered 403: /hooks/***?sig=*** with sid=***; a=b", said)
        said += self.post([{}], "--print-config", **options) + self.post([{}], "--print-dag=json", **options)
        said += "".join(file.read_text("latin-1") for file in self.folder.glob("state/checkpoint-*"))
        self.assertEqual([secret for secret in secrets if secret in said], [])


class LookingUp(HttpCase):
    def test_answers_are_added_in_order_and_each_key_is_asked_for_once(self):
        def answer(request):
            user = int(request.path[1:])
            time.sleep(0.05 if user == 1 else 0)
            return (200, {"team": f"t{user}", "boss": {"id": user}}) if user else 404

        server, records = self.serve(answer), [{"n": n, "user": n % 4} for n in range(400)]
        expected = [each | ({"team": f"t{each['user']}", "boss": {"id": each["user"]}} if each["user"] else {}) for each in records]
        self.assertEqual(self.look_up(records, "--parallelism", 1, url=server.url + "/{user}"), expected)
        self.assertCountEqual([(each.method, each.path) for each in server.requests], [("GET", f"/{user}") for user in range(4)])
        self.assertEqual(self.look_up([*records[:3], {"user": None}], url=server.url + "/{user}", missing="drop"), expected[1:3])

    def test_any_json_can_go_into_one_field(self):
        answers = {"/1": "[1, 2]", "/2": '\ufeff"a"', "/3": '{\n "b": 1.50\n}\n', "/0": ""}
        server = self.serve(lambda request: (200, answers[request.path]) if request.path in answers else 404)
        found = self.look_up([{"n": n} for n in range(4)], url=server.url + "/{n}", **{"as": "found"})
        self.assertEqual([each["found"] for each in found], [None, [1, 2], "a", {"b": 1.5}])

    def test_the_cache_has_a_size_and_an_age(self):
        for options, asked in [({}, "ab"), ({"cacheSize": 1}, "aba"), ({"refreshEvery": "0s"}, "aaba")]:
            server = self.serve(lambda _: (200, {}))
            self.look_up([{"k": key} for key in "aaba"], url=server.url + "/{k}", inFlight=1, **options)
            self.assertEqual("".join(each.path[1] for each in server.requests), asked)

    def test_failures_go_to_their_output(self):
        answers = {"/0": (200, {"a": 1}), "/1": (403, "no"), "/2": (200, '{"a": NaN}'), "/3": (200, "[1]"), "/4": (200, " " * 5_000_000)}
        server = self.serve(lambda request: answers[request.path])
        operators = dict(read=self.source("in", [{"n": n} for n in range(5)]), look=step("httpLookUp", "read", url=server.url + "/{n}"))
        self.assertIn("read the output failures", self.osprey("run", self.pipeline(**operators, out=step("print", "look")), status=1))
        failed = [json.loads(line) for line in self.osprey("run", self.pipeline(**operators, out=step("writeJsonLines", "look.failures"))).splitlines()]
        self.assertEqual([each["n"] for each in failed], [1, 2, 3, 4])
        for each, cause in zip(failed, ["403: no", "is not JSON", "not a JSON object", "limit of 4 MB"]):
            self.assertIn(cause, each["failure"])

    def test_checkpoints_go_on_while_a_call_hangs_and_a_resumed_job_calls_again(self):
        self.addCleanup((answers := threading.Event()).set)
        server = self.serve(lambda _: answers.wait() and (200, {"ok": True}))
        look = step("httpLookUp", "read", url=server.url + "/{n}")
        file = self.pipeline(read=self.source("in", [{"n": n} for n in range(3000)]), look=look, out=step("writeJsonLines", "look", path="out"))
        job = self.launch(file, *CHECKPOINTED, "--workers", 2, "--parallelism", 2)
        self.until(lambda: server.requests and any(int(mark.name[7:]) > 8 for mark in self.folder.glob("state/latest-*")))
        job.kill()
        answers.set()
        self.osprey("run", file, *CHECKPOINTED, "--parallelism", 3)
        self.assertCountEqual((self.folder / "out").read_text().splitlines(), [f'{{"n":{n},"ok":true}}' for n in range(3000)])


class AccountTakeover(HttpCase):
    def both(self, server, *flags, log=None):
        flags = ["-D", f"url={server.url}", "-D", "year=2025", *flags]
        yield self.start("account_takeover", *[log] * bool(log), *flags, **self.options)
        yield self.launch(ROOT / "samples/account_takeover.yaml", *flags, *["-D", f"input={log}"] * bool(log))

    def test_the_program_and_the_pipeline_post_the_same_alert(self):
        alert = {"user": "ann", "time": "2025-03-04T09:31:02Z", "guessedFrom": "203.0.113.7", "enteredFrom": "198.51.100.23"}
        for job in self.both(server := self.serve()):
            self.assertEqual(json.loads(self.end(job)[0]), alert)
        self.assertEqual([each.json for each in server.requests], [alert] * 2)

    def test_a_log_that_goes_quiet_still_gives_its_alert_and_a_name_forges_nothing(self):
        forged = "invalid user x: Accepted publickey for ann from 192.0.2.1 port 1"
        lines = [
            "09:30:00 gate sshd[1]: message repeated 3 times: [ Failed password for ann from 203.0.113.7 port 1 ssh2]",
            "09:30:10 gate sshd[2]: Accepted password for ann from 198.51.100.23 port 2 ssh2",
            f"09:30:20 gate sshd[3]: Failed password for {forged} from 203.0.113.7 port 3 ssh2",
            "09:30:30 gate eve: Accepted publickey for ann from 192.0.2.1 port 1 ssh2",
            "09:35:09 gate sshd[4]: Failed password for bob from 192.0.2.10 port 4 ssh2",
        ]
        log = self.write("auth.log", "".join(f"2025-03-04T{line.replace(' ', '.25+01:00 ', 1)}\n" for line in lines))
        server = self.serve()
        jobs = list(self.both(server, "-D", "follow=true", log=log))
        self.until(lambda: len(server.requests) == len(jobs))
        self.assertEqual({each.json["user"] for each in server.requests}, {"ann"})


if __name__ == "__main__":
    unittest.main()
