"""Trains an extractor for a user's own types of name, over the shipped one."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from nel_core.errors import NelError
from nel_core.extract.fast import OwnExtractor, marks, shipped_tagger
from nel_core.extract.fast.gazetteers import Gazetteer
from nel_core.extract.fast.tagger import Found
from nel_core.extract.recognisers import Tag
from nel_core.extract.spans import TYPES
from nel_core.kb.base import KnowledgeBase
from nel_core.kb.starter import starter_entities
from nel_core.language.names import split_title
from nel_core.messages.article import EntityType
from nel_core.train.labelled import Labelled, marked
from nel_core.train.tagger import Marked, Score, fit_tagger, scores

CUES = ["shapes", "elsewhere", "company", "kb_words", "kb_names"]
COST = 0.1
FOLDS = 5
FEWEST_NAMES = 10
ENOUGH_TO_OVERRULE = 300  # names of a usual type
DISGUISED_WEIGHT = 0.1
DISGUISED_SHARE = 0.1  # of the background's names
MOST_LABELS = 100
BACKGROUND = 1500  # sentences

_USUAL = {"PER": "person", "ORG": "organisation", "ORGANIZATION": "organisation", "LOC": "place", "LOCATION": "place"}
_USUAL |= {"MISC": "other"} | {type_.upper(): type_ for type_ in TYPES}
_SMALL_LETTERS = re.compile("[a-z]{3,}")
_SLOT = re.compile(r"\{(\w+)\}")


def fit_own(
    texts: Sequence[Labelled],
    kb: KnowledgeBase,
    gazetteers: list[Gazetteer],
    types: dict[str, EntityType],
    topicality: Sequence[str] = (),
) -> tuple[OwnExtractor, dict[str, Score]]:
    """The extractor, and how each label does on text that is held out, a fold at a time."""
    texts = [
        text._replace(names=[(a, b, _USUAL.get(label.upper(), label)) for a, b, label in text.names]) for text in texts
    ]
    lessons = [marked(text, kb) for text in texts]
    labels = _checked_labels(lessons, types)
    strangers = [marked(_disguised(text, text.names), kb, DISGUISED_WEIGHT) for text in texts]
    background = [marked(text, kb) for text in _background(texts, labels, types, gazetteers)]
    usual = [_mark(lesson, gazetteers) for lesson in [*lessons, *strangers, *background]]

    def fit(held: int | None, kept: list[str]) -> OwnExtractor:
        taught = [each for kind in (lessons, strangers) for at, each in enumerate(kind) if at % FOLDS != held]
        tagger = fit_tagger(taught + background, [*CUES, *topicality], COST, least_pages=1, least_weight=0.002)
        return OwnExtractor(tagger, gazetteers, {label: types.get(label) or _type(label) for label in kept})

    folds = [fit(fold, labels) for fold in range(FOLDS)]

    def held_out() -> dict[str, Score]:
        return scores((lesson, folds[at % FOLDS].over(lesson.page, usual[at])) for at, lesson in enumerate(lessons))

    # A few people and places teach less than the shipped tagger knows, so it keeps each usual type that it does best.
    theirs, ours = scores(zip(lessons, usual, strict=False)), held_out()
    kept = [label for label in labels if label not in TYPES or _is_better(ours[label], theirs[label])]
    for fold in folds:
        fold.types = {label: fold.types[label] for label in kept}
    return fit(None, kept), {label: score for label, score in held_out().items() if label in labels}


def _is_better(ours: Score, theirs: Score) -> bool:
    return ours.marked >= ENOUGH_TO_OVERRULE and ours.f1 > theirs.f1


def _type(label: str) -> EntityType:
    return Tag(0, 0, label).type or "other"


def _checked_labels(lessons: list[Marked], types: dict[str, EntityType]) -> list[str]:
    names = [name.label for lesson in lessons for name in lesson.names]
    labels = sorted(set(names))
    if len(names) < FEWEST_NAMES or sum(bool(lesson.names) for lesson in lessons) < FOLDS:
        raise NelError(
            f"too little to learn from: {len(names)} names, where {FEWEST_NAMES} are needed, in at least {FOLDS} "
            "articles or sentences"
        )
    if len(labels) > MOST_LABELS:
        raise NelError(f"there are {len(labels):,} different labels; the limit is {MOST_LABELS}")
    if unknown := types.keys() - (set(labels) - set(TYPES)):
        raise NelError(f"--type names {min(unknown)!r}, which is not one of your own labels: {', '.join(labels)}")
    return labels


def _mark(lesson: Marked, gazetteers: list[Gazetteer]) -> list[Found]:
    """Tells the page what the shipped tagger and the lists find, and gives the former."""
    page, tagger = lesson.page, shipped_tagger()
    usual = tagger.names(page, tagger.margins(page))
    page.marks = marks(page, usual, gazetteers)
    return usual


def _disguised(labelled: Labelled, spans: Sequence[tuple[int, int, str]]) -> Labelled:
    """With these names spelt backwards, so that the tagger has to go by what stands around them."""
    letters = list(labelled.text)
    for start, end, _ in spans:
        for word in _SMALL_LETTERS.finditer(labelled.text, start, end):
            letters[word.start() : word.end()] = word[0][::-1]
    return labelled._replace(text="".join(letters))


def _background(
    texts: Sequence[Labelled], labels: list[str], types: dict[str, EntityType], gazetteers: list[Gazetteer]
) -> Iterator[Labelled]:
    """Without it, sentences that each name a ship would teach that every name is one."""
    own = Gazetteer.of([t.text[start:end] for t in texts for start, end, label in t.names if label not in TYPES])
    names: dict[str, list[str]] = defaultdict(list)
    for entity in starter_entities():
        title = split_title(entity.title)[0]
        forms = [title, *(alias.name for alias in entity.names), *title.split()[-1:] * (entity.type == "person")]
        if not any(form in each for form in forms for each in (own, *gazetteers)):
            # News mostly uses short forms, and of well-known names.
            names[str(entity.type)] += [title, min(forms, key=len)] * (entity.inlinks or 1).bit_length()
    lines = (Path(__file__).parent / "background.txt").read_text(encoding="utf-8").splitlines()[1:]
    draw = random.Random(0)
    for number in range(BACKGROUND):
        text, slots = "", []
        for at, part in enumerate(_SLOT.split(lines[number % len(lines)])):
            start, text = len(text), text + (draw.choice(names[part] or ["them"]) if at % 2 else part)
            slots += [(start, len(text), part)] * (at % 2)
        unknown = [slot[:2] for slot in slots if slot[2] in types.values()]  # any person may be a POLITICIAN
        labelled = Labelled(text, [s for s in slots if s[2] in labels and s[:2] not in unknown], unknown)
        yield _disguised(labelled, [slot for slot in slots if draw.random() < DISGUISED_SHARE])
