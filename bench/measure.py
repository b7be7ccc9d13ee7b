"""Clocks, memory readings, child processes and the check of results."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (gives NumPy the name "bfloat16")
import numpy as np

Figures = dict[str, Any]
ENVIRONMENT = os.environ | {"FRIT_CACHE": "off"}  # so that every compilation is a real one


class Failure(Exception):
    """An engine refused a program, crashed, ran out of time or was wrong."""


def median_ms(function: Callable[[], object], seconds: float) -> float:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def resident_mb(process: int | str, field: str) -> float:
    """A line of a process's status, such as VmHWM; 0 once the process has ended."""
    for line in Path(f"/proc/{process}/status").read_text().splitlines():
        if line.startswith(field):
            return int(line.split()[1]) / 1024
    return 0


def call(command: Sequence[object], **environment: str) -> str:
    """What the command prints."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, env=ENVIRONMENT | environment, capture_output=True, text=True)
    except OSError as error:
        raise Failure(str(error)) from error
    if done.returncode == 124:
        raise Failure("out of time")
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        reasons = [line for line in lines if "error: " in line.lower()] or lines[-1:]
        raise Failure(reasons[0][:240] if reasons else f"exit status {done.returncode}")
    return done.stdout


def call_json(command: Sequence[object], **environment: str) -> Figures:
    return dict(json.loads(call(command, **environment).splitlines()[-1]))


def check(ours: Path, peers: Path, types: Sequence[str], tolerance: float) -> None:
    """Compares two folders of results. `types` names them, as .npy has no name for bf16."""
    for index, dtype in enumerate(types):
        actual, expected = (np.load(folder / f"output{index}.npy") for folder in (ours, peers))
        if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            raise Failure(f"result {index} is {actual.dtype}{actual.shape}")
        wide = complex if expected.dtype.kind == "c" else float
        actual, expected = (array.view(dtype).astype(wide) for array in (actual, expected))
        error = np.linalg.norm(actual - expected) / (np.linalg.norm(expected) or 1)
        if not error <= tolerance:
            raise Failure(f"result {index} is off by {error:.1e}")


def describe(name: str, row: Figures) -> str:
    cells = [f"{key} {value:<8.4g}" for key, value in row.items() if isinstance(value, int | float)]
    if "failed" in row:
        cells.append(f"FAILED {row['failed']}")
    return f"{name:46} {' '.join(cells)}".rstrip()


def save(rows: dict[str, Figures], path: Path | None) -> int:
    """Writes the figures that were taken, if there is a path; returns the exit status."""
    if path:
        taken = {
            name: {key: value for key, value in row.items() if str(value) != "nan"}
            for name, row in rows.items()
        }
        path.write_text(json.dumps(taken, indent=1) + "\n")
    return int(any("failed" in row for row in rows.values()))
