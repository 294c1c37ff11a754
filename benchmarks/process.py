"""Run an askonce command as a user would, and measure the whole process."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

ASKONCE = ("-c", "from askonce.pipelines.cli import main; main()")


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, peak {self.gigabytes:.2f} GB"


def askonce(*arguments: str) -> Measured:
    return python(*ASKONCE, *arguments)


def python(*arguments: str) -> Measured:
    command = [sys.executable, *arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed")
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return Measured(output, time.perf_counter() - start, usage.ru_maxrss * bytes_a_unit / 1e9)
