"""Runs the ZeroMQ connectors against plain pyzmq sockets, on the loopback address."""

import contextlib
import json
import select
import signal
import socket
import struct
import time
import unittest

import zmq
from harness import TIMEOUT, Case

COUNT = 20_000
LINES = [f"line {n} {'é' * (n % 50)}".encode() for n in range(COUNT)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Sockets(Case):
    def relay(self, direction, port, given=b"", **settings):
        flags = [f"-D{key}={value}" for key, value in settings.items()]
        with open(self.write("in", given.decode())) as stdin, open(self.folder / "out", "w") as stdout:
            return self.start("relay", direction, port, *flags, stdin=stdin, stdout=stdout)

    def peer(self, kind, port, binds):
        peer = zmq.Context.instance().socket(kind)
        self.addCleanup(peer.close, 0)
        peer.rcvtimeo = peer.sndtimeo = TIMEOUT * 1000
        (peer.bind if binds else peer.connect)(f"tcp://127.0.0.1:{port}")
        return peer

    def output_of(self, process):
        self.assertEqual(process.wait(TIMEOUT), 0, process.stderr.read())
        return (self.folder / "out").read_bytes().splitlines()

    def test_pull_binds_or_connects(self):
        for binds in (True, False):
            process = self.relay("in", port := free_port(), bind=binds)
            push = self.peer(zmq.PUSH, port, not binds)
            for line in [*LINES, b"END"]:
                push.send(line)
            self.assertEqual(self.output_of(process), LINES)

    def test_a_suspended_job_has_sent_all_that_its_checkpoint_covers(self):
        job = self.start("relay", "out", port := free_port(), "--workers", 1, "--checkpoint-dir", self.folder / "state")
        pull = self.peer(zmq.PULL, port, True)
        lines = [b"%4000d" % n for n in range(900)]
        job.stdin.write(b"\n".join(lines) + b"\n" + b" " * (1 << 17))
        job.stdin.flush()
        job.terminate()
        self.assertEqual([pull.recv() for _ in lines], lines)
        self.assertEqual(job.wait(TIMEOUT), 0)
        self.assertIn(b"suspended", job.stderr.read())

    def test_push_loses_nothing_to_a_peer_that_is_late_and_slow(self):
        for binds in (True, False):
            process = self.relay("out", port := free_port(), b"\n".join(LINES), bind=binds)
            time.sleep(0.5)
            pull = self.peer(zmq.PULL, port, not binds)
            received = []
            for n in range(COUNT):
                time.sleep(0.5 if n in (1, COUNT - 3000) else 0)
                received.append(pull.recv())
            self.assertEqual(received, LINES)
            self.output_of(process)

    def test_sub_takes_its_topic(self):
        process = self.relay("in", port := free_port(), format="json", topic="quotes")
        pub = self.peer(zmq.XPUB, port, True)
        self.assertEqual(pub.recv(), b"\x01quotes")
        for frames in ([b"news", b"none"], [b"quotes.eu", b'{"size": 5, "symbol": "A"}'], [b"quotes", b"END"]):
            pub.send_multipart(frames)
        self.assertEqual(self.output_of(process), [b'{"symbol":"A","size":5}'])

    def test_pub_can_wait_for_its_subscriber(self):
        quotes = [{"symbol": "A" * 100, "size": n} for n in range(COUNT)]
        given = "\n".join(map(json.dumps, quotes)).encode()
        process = self.relay("out", port := free_port(), given, format="json", topic="quotes")
        time.sleep(0.3)
        sub = self.peer(zmq.SUB, port, False)
        sub.subscribe("quo")
        time.sleep(0.5)
        received = [sub.recv_multipart() for _ in quotes]
        self.assertEqual([(topic, json.loads(body)) for topic, body in received], [(b"quotes", each) for each in quotes])
        self.output_of(process)

    def test_binary_is_as_documented(self):
        message, line = b"\x04ACME" + struct.pack("<i", -7), b'{"symbol":"ACME","size":-7}'
        process = self.relay("out", port := free_port(), line, format="binary")
        self.assertEqual(self.peer(zmq.PULL, port, True).recv(), message)
        self.output_of(process)
        process = self.relay("in", port := free_port(), format="binary")
        push = self.peer(zmq.PUSH, port, False)
        push.send(message)
        push.send(b"END")
        self.assertEqual(self.output_of(process), [line])

    def test_a_peer_of_another_kind_or_topic_is_given_nothing(self):
        for settings, binds, warning in (({}, True, b"no PULL socket"), ({"topic": "quotes"}, False, b"waiting")):
            sub = self.peer(zmq.SUB, port := free_port(), binds)
            sub.subscribe("other")
            process = self.relay("out", port, b"one", **settings)
            self.assertTrue(select.select([process.stderr], [], [], TIMEOUT)[0])
            self.assertIn(warning, process.stderr.readline())

    def test_a_stop_takes_what_every_sender_has_queued(self):
        process = self.start("relay", "in", endpoint := f"ipc://{self.folder}/feed")
        senders = [zmq.Context.instance().socket(zmq.PUSH) for _ in range(6)]
        sent = 0
        for sender in senders:
            self.addCleanup(sender.close, 0)
            sender.sndtimeo = 300
            sender.connect(endpoint)
        senders[0].send(b"first")
        self.assertEqual(self.next_line(process), "first")
        second = self.start("relay", "in", endpoint)
        self.assertIn(b"already in use", second.communicate(timeout=TIMEOUT)[1])

        for sender in senders:  # nothing reads the job's output, so every queue fills
            with contextlib.suppress(zmq.Again):
                while True:
                    sender.send(b"x" * 200)
                    sent += 1
        process.terminate()
        output = process.communicate(timeout=TIMEOUT)[0]
        self.assertGreaterEqual(len(output.splitlines()), sent - sum(sender.sndhwm for sender in senders), "all but what the senders hold")

    def test_a_bad_message_is_named(self):
        process = self.relay("in", port := free_port(), format="json")
        self.peer(zmq.PUSH, port, False).send(b'{"symbol": "A", "size": "big"}')
        self.assertEqual(process.wait(TIMEOUT), 1)
        self.assertIn(f"127.0.0.1:{port}, message 1, column 'size': 'big'".encode(), process.stderr.read())

    def test_a_lone_message_is_passed_on_and_a_signal_ends_the_job(self):
        process = self.start("relay", "in", port := free_port())
        self.peer(zmq.PUSH, port, False).send(b"one")
        self.assertEqual(self.next_line(process), "one")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT), 128 + signal.SIGINT)  # it has an end mark, which has not come


if __name__ == "__main__":
    unittest.main()
