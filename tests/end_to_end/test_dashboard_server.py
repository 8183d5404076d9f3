"""What --ui serves, and what it refuses. The page itself is tested among the services."""

import base64
import contextlib
import http.client
import json
import os
import signal
import socket
import unittest
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

from harness import TIMEOUT, run
from watching import WatchCase, defined, operator

ODD_NAME = 'a "<b>&\\ é'
NOBODY = 65534
TOKEN = "a token of some length"


class Api(WatchCase):
    def get(self, path):
        status, body = self.fetch(path)
        self.assertEqual(status, 200, body)
        return json.loads(body)

    def test_the_routes(self):
        self.serve(*self.checkpointed, *defined(checkName=ODD_NAME, db__password="hunter2", db__url="redis://u:hunter2@h"))
        self.assertEqual(self.get("/healthz")["state"], "running")
        self.until(lambda: any(point["readPerSecond"] > 0 for point in self.get("/api/history")), pause=0.1)
        self.assertGreater(operator(self.get("/api/status"), ODD_NAME)["recordsOut"], 0)
        self.assertIn("stages", self.get("/api/plan"))
        samples = self.until(lambda: self.get(f"/api/samples?operator={quote(ODD_NAME)}"), pause=0.1)
        self.assertIn(" none ", samples[0]["record"])
        self.osprey("set", "note", "new")
        self.assertNotIn("hunter2", self.fetch("/api/config")[1])
        self.assertIn({"key": "db.password", "value": '"***"', "origin": "-D"}, self.get("/api/config"))
        self.assertIn({"key": "note", "value": "new", "origin": "set while running"}, self.get("/api/config"))
        for path, status in ("/nothing", 404), ("/../CMakeLists.txt", 404), ("/api/samples", 404), ("/api/plan?view=x", 400):
            self.assertEqual(self.fetch(path)[0], status, path)
        self.assertEqual(self.fetch("/", "HEAD"), (200, ""))

    def test_the_picture_is_that_of_print_dag_and_holds_names_as_text(self):
        self.serve(*defined(checkName=ODD_NAME))
        picture = self.fetch("/api/plan?format=svg")[1]
        self.assertEqual(picture, run("watched", "--print-dag=svg", *defined(checkName=ODD_NAME)).stdout)
        self.assertIn(ODD_NAME, ElementTree.fromstring(picture).itertext())

    def test_no_boxes_overlap_among_a_hundred(self):
        picture = ElementTree.fromstring(run("watched", "--print-dag=svg", *defined(job="wide")).stdout)
        boxes = []
        for node in picture.iterfind("{*}g[@data-operators]"):
            x, y = map(float, node.get("transform")[10:-1].split())
            boxes.append((x, y, x + float(node.find("{*}rect").get("width")), y + float(node.find("{*}rect").get("height"))))
        self.assertEqual(len(boxes), 100)
        for one in boxes:
            self.assertEqual([box for box in boxes if box[0] < one[2] and one[0] < box[2] and box[1] < one[3] and one[1] < box[3]], [one])

    def test_tangled_plans_are_drawn(self):
        for seed in 25, 91, 107:  # Graphviz crashes on these if it ranks them stage by stage
            result = run("watched", "--print-dag=svg", "--parallelism", 1 + seed % 2, *defined(job="tangled", seed=seed))
            self.assertEqual((result.returncode, result.stderr), (0, ""), seed)
            self.assertEqual(len(ElementTree.fromstring(result.stdout).findall("{*}g[@data-operators]")), 82)


class Guards(WatchCase):
    def connect(self):
        client = socket.create_connection(("127.0.0.1", urlsplit(self.url).port), TIMEOUT)
        self.addCleanup(client.close)
        return client

    def test_it_is_on_loopback_only_reads_and_refuses_foreign_pages(self):
        self.serve(*defined(osprey__ui__hosts="[proxy.example]"))
        own = urlsplit(self.url)
        self.assertEqual(own.hostname, "127.0.0.1")
        for headers, status in [
            ({"Host": "localhost:1234"}, 200),
            ({"Host": "Proxy.Example", "Origin": "https://Proxy.Example"}, 200),
            ({"Origin": f"http://{own.netloc}"}, 200),
            ({"Host": f"foreign.example:{own.port}"}, 403),
            ({"Host": "localhost.foreign.example"}, 403),
            ({"Host": ""}, 403),
            ({"Origin": "http://foreign.example"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            self.assertEqual(self.fetch("/api/status", **headers)[0], status, headers)
        for method in "POST", "PUT", "DELETE":
            self.assertEqual(self.fetch("/api/status", method)[0], 405)

    @unittest.skipUnless(os.geteuid() == 0, "only root can ask as another user")
    def test_another_user_sees_metrics_and_health_and_nothing_else(self):
        for address in "127.0.0.1", "::1":
            job = self.serve(*defined(osprey__ui__address=address))

            def status(path, user):
                os.seteuid(user)  # a socket is the user's who makes it
                try:
                    connection = http.client.HTTPConnection(address, urlsplit(self.url).port, timeout=TIMEOUT)
                    connection.connect()
                finally:
                    os.seteuid(0)
                with contextlib.closing(connection):
                    connection.request("GET", path)
                    return connection.getresponse().status

            for path in "/metrics", "/healthz":
                self.assertEqual(status(path, NOBODY), 200, path)
            for path in "/", "/api/config", "/api/status", "/api/plan", "/api/history", "/api/samples?operator=price":
                self.assertEqual((status(path, NOBODY), status(path, 0)), (403, 200), path)
            job.kill()

    def test_a_token_is_needed_on_every_route(self):
        self.serve(*defined(osprey__ui__token=TOKEN))
        basic = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
        for path in "/", "/metrics", "/healthz", "/api/config":
            self.assertEqual(self.fetch(path)[0], 401)
            for given, status in (f"Bearer {TOKEN}", 200), (f"Basic {basic}", 200), (f"Bearer {TOKEN[:-1]}", 401), (f"Bearer {TOKEN * 2}", 401):
                answer = self.fetch(path, Authorization=given)
                self.assertEqual(answer[0], status)
                self.assertNotIn(TOKEN, answer[1])

    def test_wrong_settings_are_refused_before_any_output(self):
        self.serve()
        for args, status, message in [
            (["--ui", *defined(osprey__ui__address="0.0.0.0")], 2, "needs osprey.ui.token"),
            (["--ui", *defined(osprey__ui__token="short")], 2, "at least 16 characters"),
            (["--ui", *defined(osprey__ui__address="nowhere")], 2, "expected an IP address"),
            (["--ui=70000"], 2, "a port from 0 to 65535"),
            ([f"--ui={urlsplit(self.url).port}"], 1, "is in use"),
        ]:
            result = run("watched", *args, *defined(output=self.output), env=self.environment)
            self.assertEqual(result.returncode, status)
            self.assertIn(message, result.stderr)
            self.assertFalse(self.output.exists())

    def test_clients_that_stall_or_flood_hold_up_neither_others_nor_the_end(self):
        job = self.serve()
        for _ in range(100):
            self.connect().sendall(b"GET /metrics HTTP/1.1\r\nHost: loc")
        with self.assertRaises(ConnectionError):
            flood = self.connect()
            for _ in range(10_000):
                flood.sendall(b"x" * 100_000)
        garbled = self.connect()
        garbled.sendall(b"\0\xff what\r\n\r\n")
        self.assertIn(b" 400 ", garbled.recv(100))
        self.assertEqual(self.fetch("/healthz")[0], 200)
        job.terminate()
        self.end(job, 128 + signal.SIGTERM)


if __name__ == "__main__":
    unittest.main()
