"""An erased person's names, in others' texts."""

import re
from collections.abc import Iterable

from nel_core.language.names import normalise
from nel_core.language.terms import terms
from nel_core.messages.document import Sketch


class Names:
    """Finds names in a text, whatever their case, accents or what stands between their words."""

    def __init__(self, names: Iterable[str]) -> None:
        names = sorted({form for name in names for form in (name, normalise(name))}, key=lambda n: (-len(n), n))
        forms = [r"(?:%20|[\W_]){0,3}".join(words) for name in names if (words := re.findall(r"[^\W_]+", name))]
        self._pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(forms) or '(?!)'})(?![^\W_])", re.IGNORECASE)
        self._terms = [found for name in names if (found := terms(name))]

    def are_in(self, text: str | None) -> bool:
        return bool(text and self._pattern.search(text))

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
