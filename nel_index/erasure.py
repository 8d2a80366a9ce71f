"""Takes a person out of a story's event: their mentions go, and their name is blanked so that offsets still hold."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from hashlib import blake2b
from typing import Any
from urllib.parse import unquote

LONGEST = 5  # words of a name

_TURNED = ",", "_", "+", "-"  # what follows a surname that stands first
_WORD = re.compile(r"[^\W\d_]+|\d+")


def hashed(name: str) -> bytes:
    """The same whatever its case, its accents and what stands between its words."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
    return blake2b(letters.encode(), digest_size=10).digest()


def places(text: str, hashes: Collection[bytes], prose: bool = False) -> Iterator[tuple[int, int]]:
    """Surname first too. In prose a name starts with a capital, so that "will hope" is none."""
    words = list(_WORD.finditer(text))
    for at, first in enumerate(words):
        if prose and first[0].islower():
            continue
        for last in words[at : at + LONGEST]:
            if last.end() - first.start() >= 200:
                break
            rest = text[first.end() : last.end()]
            if hashed(first[0] + rest) in hashes or (rest.startswith(_TURNED) and hashed(rest + first[0]) in hashes):
                yield first.start(), last.end()


def spells(text: str, hashes: Collection[bytes]) -> bool:
    """Also as a URL encodes it."""
    return any(places(unquote(text), hashes))


def strip(event: dict[str, Any], ids: Collection[str], full_names: set[bytes]) -> set[str]:
    """Gives the names that the event had for those ids."""
    mentions = event.get("mentions", [])
    theirs, others = [m for m in mentions if m["nil_id"] in ids], [m for m in mentions if m["nil_id"] not in ids]
    spans = [*event.get("erased", ()), *({key: m[key] for key in ("field", "start", "end")} for m in theirs)]
    names = {m["text"] for m in theirs} | {(event.get(s["field"]) or "")[s["start"] : s["end"]] for s in spans}
    if not (hashes := full_names | set(map(hashed, names))):
        return names
    if theirs:
        event["mentions"], event["erased"] = others, spans
        event["entities"] = [entity for entity in event["entities"] if entity["id"] not in ids]
    for holder, key in [
        (event, "source"),
        (event, "url"),
        *((entity, "description") for entity in event.get("entities", ())),
    ]:
        if spells(holder.get(key) or "", hashes):
            holder[key] = None
    event["meta"] = _blanked_throughout(event.get("meta"), hashes)
    for field in filter(event.get, ("headline", "body")):
        text = event[field]
        marked = [(span["start"], span["end"]) for span in spans if span["field"] == field]
        letters = _blanked(text, [*marked, *places(text, hashes, prose=True)])
        for mention in (m for m in others if m["field"] == field):  # a relative keeps the surname
            letters[mention["start"] : mention["end"]] = text[mention["start"] : mention["end"]]
        event[field] = "".join(letters)
    return names


def _blanked(text: str, spans: Collection[tuple[int, int]]) -> list[str]:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "█" * len(text[start:end])
    return letters


def _blanked_throughout(value: Any, hashes: set[bytes]) -> Any:
    if isinstance(value, dict):
        return {_blanked_throughout(key, hashes): _blanked_throughout(each, hashes) for key, each in value.items()}
    if isinstance(value, list):
        return [_blanked_throughout(each, hashes) for each in value]
    if not isinstance(value, str):
        return value
    text = unquote(value) if "%" in value and spells(value, hashes) else value
    return "".join(_blanked(text, list(places(text, hashes))))
