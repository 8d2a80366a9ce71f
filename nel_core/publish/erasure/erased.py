"""Erases a cluster, and keeps it from forming again."""

import re

from msgspec import Struct

from nel_core.cluster import naming
from nel_core.cluster.clusters import Clusters, founding_id
from nel_core.cluster.profile import Evidence
from nel_core.hashing import digest
from nel_core.messages.document import Chain
from nel_core.publish.erasure.names import Names, full
from nel_core.state import NameTable, Table, Transaction

_POSSESSIVE = re.compile(r"['’][sS]$")


class Scrub(Struct):
    """What the rest of the state is being searched for."""

    ids: list[str] = []
    names: list[str] = []
    after: str = ""
    again: bool = False  # it has gained an id or a name on the way, and so needs another pass


class Erased:
    """All that stays of an erased cluster is its id, and the hashes of its names."""

    def __init__(self, transaction: Transaction) -> None:
        self._names, self._any = NameTable(transaction, "erased", bool), Table(transaction, "erasures", bool)
        self.scrubs = Table(transaction, "scrub", Scrub)

    @property
    def any(self) -> bool:
        return bool(self._any.get(""))

    def add(self, nil_id: str, clusters: Clusters) -> None:
        if clusters.is_erased(nil_id):
            return
        scrub = self.scrubs.get("") or Scrub()
        if cluster := clusters.erase(nil_id):
            self.add_names(cluster.keys)
            for evidence in cluster.evidence:
                self.add_to_story(digest(evidence.article_id), evidence.sketch.keys[-1])
            scrub.names += full([cluster.name, *(name for each in cluster.evidence for name in each.names)])
        scrub.ids.append(cluster.id if cluster else nil_id)
        scrub.again = bool(scrub.after)
        self.scrubs.put("", scrub)
        self._any.put("", True)

    def add_names(self, keys: list[str]) -> None:
        for key in full(keys):
            self._names.put(key, True)

    def add_to_story(self, story: str, key: str) -> None:
        self._names.put((story, key), True)

    def covers(self, new: Evidence, hint: str, clusters: Clusters) -> bool:
        """Whether a name may be an erased one's. Only a namesake whom the feed already knows is told apart."""
        if self._names.get((digest(new.article_id), new.sketch.keys[-1])) or (hint and clusters.is_erased(hint)):
            return True
        if clusters.is_erased(founding_id(new)):  # the state is being rebuilt, and met the erasure before the story
            self.add_names(new.sketch.keys)
            return True
        bare = naming.keys(_POSSESSIVE.sub("", new.names[0]), new.type)  # a given span may take in its "'s"
        return any(map(self._names.get, {*new.sketch.keys, *bare})) and not (
            clusters.get(hint) or clusters.would_join(new)
        )

    def keep_out(self, erased: list[Chain], others: list[Chain]) -> None:
        """Drops what the story's other names say of the erased ones."""
        names = Names(name for chain in erased for name in (chain.name, *chain.variants))
        for chain in others if erased else ():
            chain.descriptions = [each for each in chain.descriptions if not names.are_in(each.text)]
            if chain.sketch:
                names.strike_from(chain.sketch)
