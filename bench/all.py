#!/usr/bin/env python3
"""Runs every benchmark, writes each part's figures as JSON and draws the chart.

Options that are not listed here, such as --seconds=1, go to each part; write them with `=`.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import chart
from program import HERE, RACE

PARTS = {
    "programs": ["run.py", "programs/"],
    "ops": ["run.py", "ops/", "--seconds=0.1"],
    "factorisations": ["run.py", "factorisations/"],
    "peak": ["limits.py", "peak"],
    "symbolic": ["limits.py", "symbolic", "--rounds=3"],
    "threads": ["limits.py", "threads"],
    "memory": ["limits.py", "memory"],
    "networks": ["compare.py", "networks"],
    "iree": ["compare.py", "iree"],
    "vulkan": ["compare.py", "vulkan", "--limit=120"],  # IREE stalls with some of its settings
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"by default all of: {', '.join(PARTS)}")
    parser.add_argument("--results", type=Path, default=HERE.parent / "build-bench", metavar="DIR")
    options, others = parser.parse_known_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {', '.join(unknown)}")
    options.results.mkdir(parents=True, exist_ok=True)
    failed = False
    for part in options.parts or PARTS:
        script, *arguments = PARTS[part]
        if script == "compare.py" and not RACE.is_dir():
            print(f"== {part}: skipped, as the race's programs are not at {RACE}")
            continue
        print(f"== {part}", flush=True)
        start, figures = time.monotonic(), options.results / f"{part}.json"
        figures.unlink(missing_ok=True)
        command = [sys.executable, str(HERE / script), *arguments, f"--json={figures}", *others]
        failed |= subprocess.run(command).returncode != 0
        print(f"== {part} took {time.monotonic() - start:.0f} s", flush=True)
    chart.draw(options.results, options.results / "chart.svg")
    return failed


if __name__ == "__main__":
    sys.exit(main())
