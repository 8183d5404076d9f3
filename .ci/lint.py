"""Runs clang-tidy on every source of a configured build folder, and on the headers they include.

Most of its time goes into library headers, so give it a unity build.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SHALLOW_ANALYSIS = ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow"]


def lint(entry: dict[str, str]) -> bool:
    source = Path(entry["file"])
    options = ["--quiet"]
    if source.parent.name == "Unity":
        parts = re.findall(r'#include "(.*)"', source.read_text())
        # The analyser looks into included sources only if the file has this name.
        source = source.with_name(f"UnifiedSource-{source.name}")
        source.write_text("".join(f'#include "{part}"  // NOLINT\n' for part in parts))
        if Path(parts[0]).is_relative_to(Path("tests").resolve()):
            options.append("--config-file=tests/.clang-tidy")
    arguments = shlex.split(entry["command"])
    flags = arguments[1 : arguments.index("-o")]
    command = ["clang-tidy-19", *options, str(source), "--", *flags, *SHALLOW_ANALYSIS]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, only: str = "") -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lint, [entry for entry in entries if re.search(only, entry["file"])]))
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
