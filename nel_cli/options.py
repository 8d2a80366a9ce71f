"""Options that several commands share. Every option is also an NEL_* variable."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nel_core.cluster.matching import MATCHERS
from nel_core.methods import METHODS


def option(name: str, help: str, **settings: Any) -> Any:
    """`name` is the flag without its dashes, or "text/--no-text" for a switch."""
    variable = "NEL_" + name.partition("/")[0].upper().replace("-", "_")
    return typer.Option(f"--{name}", help=help, envvar=variable, **settings)


Files = Annotated[
    list[Path] | None,
    typer.Argument(
        help="JSON, XML, HTML or text, or folders of them. Standard input if none.",
        metavar="FILE",
    ),
]
Kb = Annotated[Path | None, option("kb", "A KB from `nel kb build`. The starter KB if none.", metavar="DIR")]
Method = Annotated[str, option("method", f"One of: {', '.join(METHODS)}.", metavar="NAME")]
Extractor = Annotated[
    str,
    option(
        "extractor",
        "`fast`, a file from `nel train extractor`, `transformer[:MODEL]`, or a spaCy model.",
        metavar="NAME",
    ),
]
Descriptions = Annotated[
    str, option("descriptions", "How to read what is said of a name: `rules`, or the slower `parse`.", metavar="NAME")
]
Weights = Annotated[Path | None, option("weights", "Weights from `nel train`, for the method's own.", metavar="FILE")]
WithText = Annotated[bool, option("text/--no-text", "Whether events carry the headline and body.")]
Clustering = Annotated[str, option("clustering", f"For names in no KB. One of: {', '.join(MATCHERS)}.", metavar="NAME")]
AllDemonyms = Annotated[bool, option("all-demonyms", 'Report every "French", even where France is named.')]
