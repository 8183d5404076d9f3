"""Runs clang-tidy on every source of a configured build folder, and on the headers they include.

Most of its time goes into library headers, so the sources of one layer are read as one file.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SHALLOW_ANALYSIS = ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow"]


def unify(sources: list[Path], build: Path) -> Path:
    if len(sources) == 1:
        return sources[0]
    # The analyser looks into included sources only if the file has this name.
    unified = build / f"UnifiedSource-{Path(os.path.commonpath(sources)).parent.name}.cpp"
    unified.write_text("".join(f'#include "{source}"  // NOLINT\n' for source in sources))
    return unified


def lint(source: Path, flags: list[str]) -> bool:
    command = ["clang-tidy-19", "--quiet", str(source), "--", *flags, *SHALLOW_ANALYSIS]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path) -> int:
    sources: dict[str, list[Path]] = defaultdict(list)
    flags: dict[str, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        layer = source.relative_to(Path.cwd()).as_posix().partition("/src/")[0]
        arguments = shlex.split(entry["command"])
        sources[layer].append(source)
        flags[layer] = arguments[1 : arguments.index("-o")]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: lint(unify(sources[unit], build), flags[unit]), sources))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
