"""Time and size of the report of a folder of runs.

python -m benchmarks.speed.report_time FOLDER
"""

import sys
from pathlib import Path

from benchmarks.process import askonce


def main(folder: str) -> None:
    measured = askonce("report", folder)
    print(f"{measured}, a page of {Path(measured.output.strip()).stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
