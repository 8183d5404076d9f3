"""Runs a real Flink cluster on loopback: a JobManager and two TaskManagers, of eight slots each.

    cluster.py start    leaves one running in build/flink/cluster, and prints its URL
    cluster.py stop     ends that one

OSPREY_FLINK_VERSION takes another version than that in pom.xml.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from servers import TIMEOUT, fetch_jars, free_ports

HERE = Path(__file__).resolve().parent
HOME = HERE.parents[1] / "build/flink"
VERSION = os.environ.get("OSPREY_FLINK_VERSION", "")
JARS = HOME / f"jars{VERSION}"
LOOPBACK = "127.0.0.1"
TASK_MANAGERS = ("taskmanager-1", "taskmanager-2")
SLOTS = 8
OPENED = ("lang", "net", "io", "nio", "lang.reflect", "text", "time", "util", "util.concurrent", "util.concurrent.atomic")
JOB_MANAGER = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"


def fetch_flink() -> None:
    fetch_jars("Flink", HERE / "pom.xml", JARS, *([f"-Dflink.version={VERSION}"] if VERSION else []))


class Cluster:
    """All its files are in `folder`. Another process can take it over from there."""

    def __init__(self, folder: Path, optimised: bool = True, heap: str = "2g") -> None:
        self.folder = folder
        self.heap = heap
        self.compiler = [] if optimised else ["-XX:TieredStopAtLevel=1"]  # starts sooner
        self.children: dict[str, subprocess.Popen[bytes]] = {}

    @property
    def url(self) -> str:
        return (self.folder / "url").read_text()

    def get(self, path: str, body: object = None, method: str | None = None) -> Any:
        """With a body, it is a POST."""
        data = None if body is None else json.dumps(body).encode()
        return self.call(urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"}, method=method))

    def upload(self, jar: bytes) -> str:
        """Gives its id."""
        form = b'--part\r\nContent-Disposition: form-data; name="jarfile"; filename="job.jar"\r\n\r\n%b\r\n--part--\r\n' % jar
        headers = {"Content-Type": "multipart/form-data; boundary=part"}
        return Path(self.call(urllib.request.Request(self.url + "/jars/upload", form, headers))["filename"]).name

    @staticmethod
    def call(request: urllib.request.Request) -> Any:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=TIMEOUT) as answer:
            return json.load(answer)

    def configure(self, port: int = 0, more: dict[str, object] | None = None) -> None:
        rpc, rest = free_ports(2)
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "tmp").mkdir(parents=True)
        (self.folder / "url").write_text(f"http://{LOOPBACK}:{port or rest}")
        hosts = ("jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host")
        settings = {
            **dict.fromkeys((*hosts, "rest.address", "rest.bind-address"), LOOPBACK),
            "jobmanager.rpc.port": rpc,
            "rest.port": port or rest,
            "io.tmp.dirs": self.folder / "tmp",
            "web.tmpdir": self.folder / "tmp",
            "web.refresh-interval": "500 ms",
            "metrics.fetcher.update-interval": "500 ms",
            "heartbeat.interval": "1 s",  # so that a killed TaskManager is soon noticed
            "taskmanager.numberOfTaskSlots": SLOTS,
            "taskmanager.load-balance.mode": "SLOTS",  # so that a job's tasks are on both
            # Flink's own scripts would work these out.
            "taskmanager.cpu.cores": 1,
            "taskmanager.memory.framework.heap.size": "128m",
            "taskmanager.memory.framework.off-heap.size": "128m",
            "taskmanager.memory.task.heap.size": "1920m",
            "taskmanager.memory.task.off-heap.size": "0m",
            "taskmanager.memory.managed.size": "128m",
            "taskmanager.memory.network.min": "256m",
            "taskmanager.memory.network.max": "256m",
            "taskmanager.memory.jvm-metaspace.size": "256m",
            "taskmanager.memory.jvm-overhead.min": "192m",
            "taskmanager.memory.jvm-overhead.max": "192m",
            **(more or {}),
        }
        (self.folder / "config.yaml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))

    def start(self, port: int = 0) -> None:
        fetch_flink()
        self.configure(port)
        try:
            self.launch("jobmanager", JOB_MANAGER)
            # A TaskManager that finds nobody there waits 10 s before it tries again.
            self.wait(lambda: self.get("/config"))
            self.fill()
        except BaseException:
            self.stop()
            raise

    def fill(self) -> None:
        """Starts the TaskManagers that do not run."""
        for name in TASK_MANAGERS:
            if not self.pid_of(name):
                self.launch(name, "org.apache.flink.runtime.taskexecutor.TaskManagerRunner")
        self.wait(lambda: self.get("/overview")["slots-total"] == SLOTS * len(TASK_MANAGERS))

    def launch(self, name: str, main_class: str, prefix: tuple[str, ...] = (), flags: tuple[str, ...] = ()) -> None:
        options = [
            f"-Xmx{self.heap}", "-XX:MaxDirectMemorySize=2g", "-XX:+UseParallelGC", *self.compiler, f"-Djava.io.tmpdir={self.folder / 'tmp'}",
            *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED),
            f"-Dlog.file={self.folder / name}.log", f"-Dorg.slf4j.simpleLogger.logFile={self.folder / name}.log",
            "-Dorg.slf4j.simpleLogger.showDateTime=true",
        ]
        with open(self.folder / f"{name}.out", "ab") as output:
            self.children[name] = subprocess.Popen(
                [*prefix, "java", *options, "-cp", f"{JARS}/*", main_class, *flags, "--configDir", self.folder],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=self.folder, start_new_session=True,
            )
        (self.folder / f"{name}.pid").write_text(str(self.children[name].pid))

    def wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                if condition():
                    return
            except OSError:
                pass
            for name, child in self.children.items():
                if child.poll() is not None or time.monotonic() > deadline:
                    said = "".join(file.read_text()[-2000:] for file in self.folder.glob(f"{name}.[lo]*"))
                    raise OSError(f"the cluster did not start: {said}")
            time.sleep(0.05)

    def pid_of(self, name: str) -> int | None:
        """Only if that process is still this cluster's."""
        try:
            pid = int((self.folder / f"{name}.pid").read_text())
            return pid if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(f"\0{self.folder}\0".encode()) else None
        except OSError:
            return None

    def kill(self, name: str) -> None:
        if pid := self.pid_of(name):
            os.kill(pid, signal.SIGKILL)
        while self.pid_of(name):
            time.sleep(0.01)
        if child := self.children.pop(name, None):
            child.kill()
            child.wait()

    def stop(self) -> None:
        for name in (*TASK_MANAGERS, "jobmanager"):
            self.kill(name)
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def usual_port() -> int:
    """Flink's own, if it is free."""
    try:
        socket.create_server((LOOPBACK, 8081)).close()
    except OSError:
        return 0
    return 8081


def main(command: str) -> None:
    cluster = Cluster(HOME / "cluster")
    if command == "start" and cluster.pid_of("jobmanager"):
        cluster.fill()
    else:
        cluster.stop()
    if command == "start":
        if not cluster.pid_of("jobmanager"):
            cluster.start(usual_port())
        print(f"The logs are in {cluster.folder}. `./dev flink stop` ends the cluster.", file=sys.stderr, flush=True)
        print(cluster.url)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"dev: {error}")
