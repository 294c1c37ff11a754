"""The `askonce` command. Each command imports its work when it runs, so `--help` stays quick."""

import typer

from pipelines.cli import score, study, train
from pipelines.cli.common import command

app = typer.Typer(
    help="Train, compare and apply models that say whether two questions ask the same thing.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for function in (
    *(train.run, train.tune, train.models),
    *(score.evaluate, score.predict, score.features),
    *(study.compare, study.importance, study.report),
):
    app.command()(command(function))


def main() -> None:
    """The console script."""
    app(prog_name="askonce")
