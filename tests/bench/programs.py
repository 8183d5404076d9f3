"""The project's own benchmark programs, and their input."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import Command

WORKLOADS = ("ads", "keyed", "sliding", "session", "join", "words")


@dataclass(frozen=True)
class Programs:
    binaries: Path
    scratch: Path

    def loop(self, job: list[str]) -> Command:
        return [str(self.binaries / "plain_loops"), *job]

    def osprey(self, job: list[str], parallelism: int) -> Command:
        return [str(self.binaries / "workloads"), *job, "--parallelism", str(parallelism)]

    def job(self, workload: str, records: int) -> list[str]:
        """The arguments that every contender takes. For `words`, this writes the file."""
        if workload != "words":
            return [workload, str(records)]
        path = self.scratch / f"{records}.txt"
        if not path.exists():
            with path.open("w") as text:
                subprocess.run(self.loop(["text", str(records)]), check=True, stdout=text)
        return [workload, str(path)]
