"""Measures calls to a server that takes 10 ms, and how long a job pauses for a new plan."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import threading
import time
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from measure import Entry, alternate, median

CALLS = 50_000
IDEAL_RATE = 100 / 0.010


def write_pipeline(path: Path, **operators: dict[str, Any]) -> Path:
    path.write_text(json.dumps({"operators": operators}))
    return path


class SlowServer(asyncio.Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        if data.endswith(b"\r\n\r\n"):
            asyncio.get_running_loop().call_later(0.010, self.transport.write, b'HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n{"a":1}')


async def time_look_ups(osprey: Path, scratch: Path) -> float:
    (scratch / "keys.csv").write_text("key\n" + "".join(f"{key}\n" for key in range(CALLS)))
    async with await asyncio.get_running_loop().create_server(SlowServer, "127.0.0.1", 0, backlog=256) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/{{key}}"
        file = write_pipeline(
            scratch / "look.yaml",
            read={"plugin": "readCsv", "properties": {"path": str(scratch / "keys.csv")}},
            look={"plugin": "httpLookUp", "input": "read", "properties": {"url": url, "inFlight": 100}},
            out={"plugin": "print", "input": "look"},
        )
        start = time.monotonic()
        job = await asyncio.create_subprocess_exec(osprey, "run", file, "--parallelism", "1", stdout=subprocess.PIPE)
        if (await job.communicate())[0].count(b"a=1") != CALLS:
            sys.exit("bench: httpLookUp has not given every answer")
        return time.monotonic() - start


def measure_pauses(osprey: Path, scratch: Path, workers: int, changes: int) -> list[float]:
    """The longest gap in the output around each change, while a record comes each millisecond."""

    def plan(version: int) -> Path:
        return write_pipeline(
            scratch / "changing.yaml",
            read={"plugin": "readJsonLines", "properties": {"path": "-"}},
            tag={"plugin": "compute", "input": "read", "properties": {"fields": {"version": str(version)}}},
            firsts={"plugin": "distinct", "input": "tag", "properties": {"by": "n", "within": "1h"}},
            out={"plugin": "print", "input": "firsts"},
        )

    def feed(pipe: IO[bytes]) -> None:
        with pipe:
            for number in range(sys.maxsize):
                if done.wait(0.001):
                    return
                pipe.write(b'{"n":%d}\n' % number)

    environment = {**os.environ, "OSPREY_RUN_DIR": str(scratch / "run")}
    flags = ["--checkpoint-dir", str(scratch / f"state-{workers}"), "--workers", str(workers)]
    done, arrivals, pauses = threading.Event(), [], []
    with subprocess.Popen([osprey, "run", plan(0), *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0, env=environment) as job:
        threads = [threading.Thread(target=feed, args=[job.stdin]), threading.Thread(target=lambda: arrivals.extend(time.monotonic() for _ in job.stdout))]
        for thread in threads:
            thread.start()
        try:
            time.sleep(1)
            for version in range(1, changes + 1):
                first = len(arrivals) - 1
                subprocess.run([osprey, "apply", plan(version)], check=True, stdout=subprocess.DEVNULL, env=environment)
                time.sleep(0.5)
                pauses.append(max(later - earlier for earlier, later in pairwise(arrivals[first:])))
        finally:
            done.set()
            for thread in threads:
                thread.join()
    return pauses


def compare(binaries: Path, scratch: Path, rounds: int) -> None:
    print(f"{CALLS:,} calls from one task, with 100 in flight, to a server that takes 10 ms.")
    command = [str(binaries / "calls"), str(CALLS), "-D"]
    runs = alternate({"mapAsync": Entry([*command, "ordered=true"], rounds), "mapAsync, unordered": Entry([*command, "ordered=false"], rounds)})
    seconds = {name: median(each, "seconds") for name, each in runs.items()}
    seconds["httpLookUp"] = statistics.median(asyncio.run(time_look_ups(binaries / "osprey", scratch)) for _ in range(rounds))
    for name, taken in seconds.items():
        print(f"{name:22}{CALLS / taken:8,.0f} a second{CALLS / taken / IDEAL_RATE:6.0%} of the ideal")
    print("The pause of osprey apply, over 20 changes.")
    for workers in 0, 2:
        pauses = measure_pauses(binaries / "osprey", scratch, workers, 20)
        print(f"{workers} workers: median {statistics.median(pauses) * 1000:.0f} ms, longest {max(pauses) * 1000:.0f} ms")
