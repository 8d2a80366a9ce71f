import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from rich.text import Text

from nel_cli import (
    annotators,
    dead_letters,
    evaluate,
    forget,
    index,
    kb,
    link,
    relink,
    serve,
    topics,
    trace,
    train,
    worker,
)
from nel_cli.terminal import errors, printable
from nel_core import NelError

app = typer.Typer(
    help="Newslinker says who and what each news article is about.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(link.link)
app.command()(worker.worker)
app.command()(topics.produce)
app.command()(topics.tail)
app.command("topics")(topics.create)
app.command()(dead_letters.dead_letters)
app.command()(trace.trace)
app.command()(relink.relink)
app.command()(forget.forget)
app.command()(index.index)
app.command()(serve.serve)
app.command("eval")(evaluate.evaluate)
app.command()(annotators.annotators)
app.add_typer(train.app)
app.add_typer(kb.app, name="kb")


def _show_version(asked: bool) -> None:
    if asked:
        print("Newslinker", version("newslinker"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version)] = False,
) -> None:
    pass


def main() -> None:
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except (NelError, OSError) as error:  # the second is a full disk, say
        errors.print(Text.assemble(("error: ", "bold red"), printable(str(error))))
        sys.exit(1)
    except UnicodeEncodeError as error:
        errors.print(Text.assemble(("error: ", "bold red"), f"{error.object[:80]!a} is not text in {error.encoding}"))
        sys.exit(1)
