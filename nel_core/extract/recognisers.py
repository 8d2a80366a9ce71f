"""A recogniser gives the first opinion on where the names are."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from nel_core.errors import NelError
from nel_core.extract import transformer
from nel_core.extract.download import MODEL, default_model
from nel_core.messages.article import EntityType

DEFAULT = MODEL
TRANSFORMER = "transformer"

_TYPES: dict[str, EntityType] = {
    **dict.fromkeys(["PERSON", "PER"], "person"),
    **dict.fromkeys(["ORG", "ORGANISATION", "ORGANIZATION"], "organisation"),
    **dict.fromkeys(["GPE", "LOC", "FAC", "LOCATION", "PLACE"], "place"),
}
_NUMERIC = frozenset({"DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"})


class Tag(NamedTuple):
    """Words `first` to `stop`, under the recogniser's own label."""

    first: int
    stop: int
    label: str

    @property
    def type(self) -> EntityType | None:
        """None for a number or a date."""
        return None if self.label in _NUMERIC else _TYPES.get(self.label.upper(), "other")


Recogniser = Callable[[list[str]], list[Tag]]


@cache
def recogniser(name: str) -> Recogniser:
    """`name` is "transformer", "transformer:MODEL", that of an installed spaCy model, or such a model's folder."""
    kind, _, model = name.partition(":")
    if kind == TRANSFORMER:
        classify = transformer.Transformer(model or transformer.MODEL)
        return lambda words: [Tag(*found) for found in classify(words)]

    import spacy  # takes a second, which commands that extract nothing are spared
    from spacy.tokens import Doc

    from nel_core.extract.network import Network

    if name == DEFAULT:
        unused = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
        network = Network(spacy.load(default_model(), exclude=unused))
        return lambda words: [Tag(*found) for found in network(words)]

    try:
        nlp = spacy.load(name)
    except (OSError, ValueError, AttributeError) as error:
        choices = "`fast`, `transformer`, a file from `nel train extractor` or a spaCy model"
        raise NelError(f"cannot load the spaCy model {name!r}: {error} --extractor takes {choices}.") from None

    def recognise(words: list[str]) -> list[Tag]:
        with nlp.memory_zone():
            return [Tag(name.start, name.end, name.label_) for name in nlp(Doc(nlp.vocab, words)).ents]

    return recognise
