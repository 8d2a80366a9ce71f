"""Reads the GUM corpus as articles, with the share of each document's five summaries that name each entity."""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from nel_core.messages.article import Article, Field

SUMMARIES = 5
BRACKET = re.compile(r"\((\d+)-([^-]+)-[^()]*(\))?|(\d+)\)")
IDENTITY = re.compile(r"\((\d+)(?:-[^-()|\s]+){6}-([^()|\s]+)")


class Reference(NamedTuple):
    """A mention of any kind: a name, a noun phrase or a pronoun."""

    entity: str
    field: Field
    start: int
    end: int
    head: int  # where its head word starts
    named: bool
    kind: str  # person, place, organization, event and so on


class GumDocument(NamedTuple):
    article: Article
    split: str
    genre: str
    references: list[Reference]
    salience: dict[str, float]
    titles: dict[str, str]  # of the entities that Wikipedia has


def read_gum(path: Path) -> Iterator[GumDocument]:
    with tarfile.open(path) as archive:
        files = {Path(m.name).stem: archive.extractfile(m).read().decode() for m in archive if m.isfile()}
    for split, names in re.findall(r"(?m)^## (train|dev|test)\s*$([^#]*)", files["splits"]):
        for name in re.findall(r"GUM_\w+", names):
            if name in files:  # the texts from Reddit are not distributed
                yield _document(name, split, files[name])


def _document(name: str, split: str, conllu: str) -> GumDocument:
    texts: dict[Field, str] = {"headline": "", "body": ""}
    references = []
    for number, sentence in enumerate(conllu.strip().split("\n\n")):
        field: Field = "headline" if number == 0 and "# newpar_block = head" in sentence else "body"
        if texts[field]:
            texts[field] += "\n\n" if "# newpar" in sentence else " "
        text = re.search(r"(?m)^# text = (.*)", sentence)[1]
        references += _references(sentence, text, field, len(texts[field]))
        texts[field] += text
    counts = re.findall(r"(\d+) \((\d)", re.search(r"salientEntities.*", conllu)[0])
    salience = {entity: int(count) / SUMMARIES for entity, count in counts}
    titles = {entity: unquote(title).replace("_", " ") for entity, title in IDENTITY.findall(conllu)}
    return GumDocument(Article(id=name, **texts), split, name.split("_")[1], references, salience, titles)


def _references(sentence: str, text: str, field: Field, offset: int) -> Iterator[Reference]:
    words = [row for line in sentence.splitlines() if (row := line.split("\t"))[0].isdecimal()]
    starts, at, opened = [], 0, {}
    for last, word in enumerate(words):
        starts.append(max(at, text.find(word[1], at)))
        at = starts[-1] + len(word[1])
        brackets = re.search(r"\bEntity=([^|]*)", word[9])
        for entity, kind, at_once, closed in BRACKET.findall(brackets[1] if brackets else ""):
            if entity:
                opened.setdefault(entity, []).append((last, kind))
            if (at_once or closed) and opened.get(entity or closed):
                first, kind = opened[entity or closed].pop()
                head = next(i for i in range(first, last + 1) if not first < int(words[i][6]) <= last + 1)
                named = words[head][3] == "PROPN" and kind != "time"
                yield Reference(
                    entity or closed, field, offset + starts[first], offset + at, offset + starts[head], named, kind
                )
