"""Runs clang-tidy on every source of a unity build, and on the headers they include.

It takes version 22, which leaves out library headers, and parses those as few times as it can.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SHALLOW_ANALYSIS = ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow,max-nodes=10000"]


@dataclass
class Unit:
    sources: list[Path]
    flags: list[str]

    def folder(self) -> str:
        return self.sources[0].resolve().relative_to(Path.cwd()).parts[0]

    def text(self) -> str:
        """Programs each get a namespace, so their own includes come first."""
        includes = [f'#include "{source}"  // NOLINT\n' for source in self.sources]
        if self.folder() != "samples":
            return "".join(includes)
        headers = [
            line.replace('#include "', f'#include "{source.parent}/')
            for source in self.sources
            for line in re.findall("^#include .*", source.read_text(), re.M)
        ]
        return "".join(f"{line}\n" for line in dict.fromkeys(headers)) + "".join(
            f"namespace {source.stem}_sample {{\n{line}}}\n" for source, line in zip(self.sources, includes)
        )


def units_of(build: Path) -> list[Unit]:
    units, samples = [], []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        parts = re.findall(r'#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
        arguments = shlex.split(entry["command"])
        unit = Unit(list(map(Path, parts)), arguments[1 : arguments.index("-o")])
        (samples if unit.folder() == "samples" else units).append(unit)
    widest = [*samples[0].flags, *{flag for unit in samples for flag in unit.flags if flag.startswith("-I")}]
    joined = Unit([unit.sources[0] for unit in samples], [*widest, "-Isamples"])
    return sorted([joined, *units], key=lambda unit: -sum(source.stat().st_size for source in unit.sources))


def lint(unit: Unit, build: Path) -> bool:
    # The analyser looks into included sources only if the file has this name.
    file = build / f"UnifiedSource-{unit.folder()}-{unit.sources[0].name}"
    file.write_text(unit.text())
    options = {
        "tests": ["--config-file=tests/.clang-tidy"],
        "samples": ["--checks=-misc-use-internal-linkage"],  # it would take `main` for any function
    }.get(unit.folder(), [])
    command = ["clang-tidy-22", "--quiet", *options, str(file), "--", *unit.flags, "-w", *SHALLOW_ANALYSIS]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, only: str = "") -> int:
    units = [unit for unit in units_of(build) if any(re.search(only, str(source)) for source in unit.sources)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: lint(unit, build), units))
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
