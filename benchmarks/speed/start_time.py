"""`askonce --help` beside importing Typer and Rich alone.

python -m benchmarks.speed.start_time
"""

from statistics import median

from benchmarks.process import askonce, python

ROUNDS = 15


def main() -> None:
    turns = [
        (askonce("--help").seconds, python("-c", "import typer, rich.console").seconds)
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(median, zip(*turns, strict=True))
    print(f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms: {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
