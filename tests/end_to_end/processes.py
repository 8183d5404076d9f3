"""Finds, inspects and freezes the processes that a test has started."""

import os
import signal
import time
from pathlib import Path

from harness import TIMEOUT


def status_of(id):
    """Its state and its parent. A process that has gone is like a zombie."""
    try:
        state, parent = Path(f"/proc/{id}/stat").read_text().rsplit(")", 1)[1].split()[:2]
    except (OSError, IndexError):
        return "Z", 0
    return state, int(parent)


def workers_of(process):
    return [id for id in map(int, filter(str.isdigit, os.listdir("/proc"))) if status_of(id)[1] == process.pid]


def is_running(id):
    return status_of(id)[0] != "Z"


def freeze(id):
    """Sends SIGSTOP, and waits until every thread has stopped. `kill` returns sooner, and threads can still work after it."""
    os.kill(id, signal.SIGSTOP)
    deadline = time.monotonic() + TIMEOUT
    while any(status_of(thread)[0] not in "TZ" for thread in os.listdir(f"/proc/{id}/task")):
        assert time.monotonic() < deadline, f"process {id} does not stop"
        time.sleep(0.001)
