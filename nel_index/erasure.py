"""Takes a person out of a story's event: their mentions go, and their name is blanked so that offsets still hold."""

import re
from collections.abc import Collection
from typing import Any

BLANK = "█"


def finder(names: Collection[str]) -> re.Pattern[str]:
    """Whatever their case and what stands between their words."""
    words = (re.findall(r"[^\W_]+", name) for name in sorted(names, key=len, reverse=True))
    forms = "|".join(r"[\W_]{0,3}".join(each) for each in words if each)
    return re.compile(rf"(?<![^\W_])(?:{forms or '(?!)'})(?![^\W_])", re.IGNORECASE)


def strip(event: dict[str, Any], ids: Collection[str], known: Collection[str] = ()) -> set[str]:
    """Gives the names that the event had for them. `known` are others to look for."""
    theirs = [mention for mention in event["mentions"] if mention["nil_id"] in ids]
    spans = [*event.get("erased", ()), *({key: m[key] for key in ("field", "start", "end")} for m in theirs)]
    if not (spans or known):
        return set()
    names = {m["text"] for m in theirs} | {(event.get(s["field"]) or "")[s["start"] : s["end"]] for s in spans}
    pattern, others = finder({*names, *known}), [m for m in event["mentions"] if m["nil_id"] not in ids]
    event["mentions"], event["erased"] = others, spans
    event["entities"] = [entity for entity in event["entities"] if entity["id"] not in ids]
    for holder, key in [(event, "url"), *((entity, "description") for entity in event["entities"])]:
        holder[key] = None if pattern.search(holder.get(key) or "") else holder.get(key)
    event["meta"] = _blanked(event.get("meta"), pattern)
    for field in filter(event.get, ("headline", "body")):
        letters = list(_blanked(event[field], pattern))
        for mention in (m for m in others if m["field"] == field):  # a relative keeps the surname
            letters[mention["start"] : mention["end"]] = event[field][mention["start"] : mention["end"]]
        event[field] = "".join(letters)
    return names


def _blanked(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {_blanked(key, pattern): _blanked(each, pattern) for key, each in value.items()}
    if isinstance(value, list):
        return [_blanked(each, pattern) for each in value]
    return pattern.sub(lambda found: BLANK * len(found[0]), value) if isinstance(value, str) else value
