"""Time whole commands side by side, and print Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
STAPLE = [Path(sys.executable).with_name("staple")]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of the largest process."""
    output: str


def run(*command: object) -> Timing:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{messages.read()}")
        return Timing(seconds, usage.ru_maxrss / 1024, output.read())


def timed(work):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(*commands: list[object], repeats: int = 1) -> list[Timing]:
    """Each command's fastest run. They take turns, so that a slow spell falls on all alike."""
    rounds = [[run(*command) for command in commands] for _ in range(repeats)]
    return [min(timings) for timings in zip(*rounds, strict=True)]


def header(*names: str) -> None:
    print()
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
