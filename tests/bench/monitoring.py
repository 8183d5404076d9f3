"""Times a workload while it is watched, and beside a build of another commit."""

import socket
import statistics
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from measure import Command, run
from programs import Programs

ROUTES = ["metrics", "api/status", "api/history", "api/config", "api/samples?operator=FilterProducer_3"]
# A job whose dashboard is being watched waits this many seconds after its end.
LINGER = 2.5


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def asking(port: int, clients: int, pause: float) -> Iterator[None]:
    """Each client asks for every route, and then pauses."""
    done = threading.Event()

    def ask() -> None:
        opener = build_opener(ProxyHandler({}))
        while not done.wait(pause):
            try:
                for route in ROUTES:
                    with suppress(HTTPError):
                        opener.open(f"http://127.0.0.1:{port}/{route}", timeout=10).read()
            except (OSError, HTTPException):  # the job has not begun, or has ended
                done.wait(0.01)

    threads = [threading.Thread(target=ask) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def compare(programs: Programs, workloads: Sequence[str], records: int, rounds: int, baseline: Path | None) -> None:
    """One task leaves a core to the clients, whose own work is no cost of the job's."""
    port = free_port()
    for workload in workloads:
        plain = programs.osprey(programs.job(workload, records), 1)
        served = [*plain, f"--ui={port}"]
        entries: dict[str, tuple[Command, int, float]] = {
            **({"baseline": ([str(baseline), *plain[1:]], 0, 0)} if baseline else {}),
            "unwatched": (plain, 0, 0),
            "asked twice a second": (served, 1, 0.5),
            "8 greedy clients": (served, 8, 0),
        }
        times: dict[str, list[float]] = {name: [] for name in entries}
        for turn in range(rounds):
            for name, (command, clients, pause) in list(entries.items())[:: 1 if turn % 2 else -1]:
                with asking(port, clients, pause):
                    times[name].append(float(run(command).fields["seconds"]) - (LINGER if clients else 0))
        for name, own in times.items():
            ratios = [mine / first for mine, first in zip(own, next(iter(times.values())))]
            low, middle, high = statistics.quantiles(ratios) if rounds > 1 else ratios * 3
            print(f"{workload:8} {name:20} {statistics.median(own):6.3f} s {middle:6.3f}x  (quartiles {low:.3f} and {high:.3f})", flush=True)
