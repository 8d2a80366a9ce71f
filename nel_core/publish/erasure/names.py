"""An erased person's names, in others' texts."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from nel_core.language.names import normalise
from nel_core.language.terms import terms
from nel_core.messages.document import Sketch

_GAP = r"[\W_]{0,3}"


class Names:
    """Finds names in a text, whatever their case or accents, surname first too, and whatever parts their words."""

    def __init__(self, names: Iterable[str]) -> None:
        names = sorted({form for name in names for form in (name, normalise(name))}, key=lambda n: (-len(n), n))
        split = [words for name in names if (words := re.findall(r"[^\W_]+", name))]
        forms = [rf"{words[-1]}[,_+-] ?{_GAP.join(words[:-1])}" for words in split if len(words) > 1]
        forms += map(_GAP.join, split)
        self._pattern = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(forms) or '(?!)'})(?![^\W\d_])", re.IGNORECASE)
        self._terms = [found for name in names if (found := terms(name))]

    def are_in(self, text: str | None) -> bool:
        text = unquote(text or "")
        return bool(self._pattern.search(text) or self._pattern.search(normalise.__wrapped__(text)))

    def blanked(self, prose: str) -> str:
        """With no capital, "will hope" is no name."""
        return self._pattern.sub(lambda found: found[0] if found[0].islower() else "█" * len(found[0]), prose)

    def strike_from(self, sketch: Sketch) -> None:
        """Another name's sketch may say whose husband he is."""
        theirs = {term for name in self._terms if name[-1] in sketch.said for term in name}
        sketch.said = [term for term in sketch.said if term not in theirs]
        sketch.places = [place for place in sketch.places if not self.are_in(place)]


def full(names: Iterable[str]) -> list[str]:
    """A single word may be anyone's name, so it is the person's only in their own stories."""
    return [name for name in dict.fromkeys(names) if " " in name]
