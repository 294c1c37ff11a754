"""`python -m pipelines.run`, which is `askonce run`."""

import sys

from askonce.pipelines.cli import app

if __name__ == "__main__":
    app(["run", *sys.argv[1:]], prog_name="askonce")
