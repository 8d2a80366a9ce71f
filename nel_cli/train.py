from pathlib import Path
from typing import Annotated

import typer

from nel_cli import options
from nel_cli.terminal import errors, printable, progress
from nel_core import NelError
from nel_core.evaluate.gold import read_gold
from nel_core.learn.files import save
from nel_core.linker import open_kb
from nel_core.pipeline import Pipeline, Recipe

app = typer.Typer()


@app.command()
def train(
    gold: Annotated[list[Path], typer.Argument(help="Articles with their right answers.", metavar="GOLD")],
    out: Annotated[Path, options.option("out", "Where to write the weights, for --weights.", metavar="FILE")],
    kb: options.Kb = None,
    method: options.Method = Recipe.method,
    extractor: options.Extractor = Recipe.extractor,
) -> None:
    """Train a method's ranker on your own gold articles and KB."""
    from nel_core.train import fit
    from nel_core.train.examples import gold_examples

    if out.is_dir() or not out.parent.is_dir() or out.resolve() in map(Path.resolve, gold):
        raise NelError(f"cannot write weights to {out}: name a file in a folder that exists, and not a gold file")
    articles = read_gold(gold)
    pipeline = Pipeline(open_kb(kb), Recipe(method, extractor))
    with progress() as track:
        weights = fit(method, gold_examples(track(articles, "Reading", len(articles)), pipeline))
    save(out, method, weights)
    errors.print(printable(f"Trained on {len(articles):,} articles. Use --method {method} --weights {out}"))
