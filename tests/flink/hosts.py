"""Runs a Flink cluster with ZooKeeper, whose two JobManagers and two TaskManagers each have a network namespace.

It moves the calling process to a namespace of its own too, which has the bridge between them. That needs root.
"""

import contextlib
import ctypes
import os
from pathlib import Path

from cluster import JOB_MANAGER, TASK_MANAGERS, Cluster, fetch_flink
from servers import ZooKeeper, call

JOB_MANAGERS = ("jobmanager-1", "jobmanager-2")
BRIDGE = "192.0.2.1"
ADDRESSES = {name: f"192.0.2.{number}" for number, name in enumerate((*JOB_MANAGERS, *TASK_MANAGERS), 2)}
CLONE_NEWNET = 0x40000000


def ip(words: str) -> None:
    call("ip", *words.split())


def space_of(name: str) -> str:
    return f"osprey-{os.getpid()}-{name}"


class Hosts(Cluster):
    urls = ",".join(f"http://{ADDRESSES[name]}:8081" for name in JOB_MANAGERS)

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, optimised=False)
        self.undo = contextlib.ExitStack()

    def start(self, port: int = 8081) -> None:
        fetch_flink()
        if ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0:
            raise PermissionError("cannot make a network namespace")
        try:
            self.connect()
            keeper = self.undo.enter_context(ZooKeeper(BRIDGE))
            self.configure(port, {
                "high-availability.type": "zookeeper", "high-availability.zookeeper.quorum": f"{BRIDGE}:{keeper.port}", "high-availability.storageDir": f"file://{self.folder}/ha",
                "high-availability.zookeeper.client.session-timeout": "5 s", "heartbeat.timeout": "6 s", "cluster.registration.error-delay": "1 s",
            })
            for name in JOB_MANAGERS:
                self.launch(name, JOB_MANAGER)
                self.ask(name)
                self.wait(lambda: self.get("/overview"))
            self.fill()
        except BaseException:
            self.stop()
            raise

    def connect(self) -> None:
        for words in "link set lo up", "link add bridge0 type bridge", f"address add {BRIDGE}/24 dev bridge0", "link set bridge0 up":
            ip(words)
        for name, address in ADDRESSES.items():
            ip(f"netns add {(space := space_of(name))}")
            self.undo.callback(ip, f"netns delete {space}")
            ip(f"link add {name} master bridge0 up type veth peer name eth0 netns {space}")
            for words in "link set lo up", f"address add {address}/24 dev eth0", "link set eth0 up":
                ip(f"-n {space} {words}")

    def launch(self, name: str, main_class: str, prefix: tuple[str, ...] = (), flags: tuple[str, ...] = ()) -> None:
        keys = ("jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host", "rest.address", "rest.bind-address")
        super().launch(name, main_class, ("ip", "netns", "exec", space_of(name)), tuple(f"-D{key}={ADDRESSES[name]}" for key in keys))

    def ask(self, name: str) -> None:
        """Sends the test's own requests to this JobManager."""
        (self.folder / "url").write_text(f"http://{ADDRESSES[name]}:8081")

    def set_link(self, name: str, up: bool) -> None:
        """The host keeps its address and its files, and its packets vanish."""
        ip(f"link set {name} {'master bridge0' if up else 'nomaster'}")

    def stop(self) -> None:
        for name in JOB_MANAGERS:
            self.kill(name)
        super().stop()
        self.undo.close()
