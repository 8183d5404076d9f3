"""Measures what followed files cost: `following.py OSPREY...`, with one or more builds of the command."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
IDLE_SECONDS = 2


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(osprey: Path, count: int) -> tuple[float, float, float]:
    """The seconds to read all files, the share of a core when idle, and the checkpoint's bytes for each file."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "logs").mkdir()
        for number in range(count):
            (folder / f"logs/service{number}.log").write_text(f"{number:>99}\n" * 50)
        read = {"plugin": "readLines", "properties": {"path": "logs/*.log", "follow": True}}
        write = {"plugin": "writeLines", "input": "read", "properties": {"path": "out", "field": "line"}}
        (folder / "job.yaml").write_text(json.dumps({"operators": {"read": read, "write": write}}))
        began = time.monotonic()
        with subprocess.Popen([osprey, "run", "job.yaml", "--checkpoint-dir", "state"], cwd=folder, stderr=subprocess.DEVNULL) as job:
            while not (folder / "out").exists() or (folder / "out").stat().st_size < count * 5000:
                if job.poll() is not None:
                    sys.exit(f"{osprey} has ended with {job.returncode}")
                time.sleep(0.005)
            seconds, before = time.monotonic() - began, processor_seconds(job.pid)
            time.sleep(IDLE_SECONDS)
            idle = (processor_seconds(job.pid) - before) / IDLE_SECONDS
            job.terminate()
        return seconds, idle, max(folder.glob("state/checkpoint-*")).stat().st_size / count


for command in sys.argv[1:]:
    for files in 1000, 10_000:
        rounds = [measure(Path(command).resolve(), files) for _ in range(ROUNDS)]
        print("{}, {} files: {:.2f} s, {:.1%} of a core when idle, {:.0f} bytes each".format(command, files, *map(statistics.median, zip(*rounds))))
