from typing import Protocol

from nel_core.kb.aliases import Posting
from nel_core.kb.profile import Profile
from nel_core.kb.rules import Rules
from nel_core.language.names import normalise


class KnowledgeBase(Protocol):
    """What the stages ask of a KB. Names are normalised, and what comes back is shared: do not change it."""

    @property
    def version(self) -> str: ...

    @property
    def size(self) -> int:
        """Roughly how many entities it holds."""

    @property
    def rules(self) -> Rules: ...

    def current_id(self, entity_id: str) -> str | None:
        """The id now of the entity that has this one, or had it before a merge or in an earlier snapshot."""

    def postings(self, name: str) -> list[Posting]:
        """The name's senses, the weightiest first."""

    def similar_names(self, name: str) -> list[str]:
        """A few aliases that the name may be a misspelling of."""

    def profile(self, entity_id: str) -> Profile | None: ...


def main_sense(name: str, kb: KnowledgeBase) -> Posting | None:
    """What the KB mostly means by a name, as an article writes it."""
    return next(iter(kb.postings(normalise(name))), None)
