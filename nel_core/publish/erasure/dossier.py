"""What the state holds of a cluster, for whoever is about to erase it."""

from dataclasses import dataclass, field
from itertools import product, starmap

import msgspec

from nel_core.cluster.clusters import Clusters
from nel_core.cluster.profile import Cluster
from nel_core.language.names import normalise
from nel_core.messages.events import ArticleLinked
from nel_core.publish.decisions import Decisions
from nel_core.publish.erasure.names import full
from nel_core.state import State, Transaction, everything


@dataclass
class Dossier:
    id: str  # after any merges
    is_erased: bool = False
    promoted: str | None = None
    names: list[str] = field(default_factory=list)  # the best first
    articles: set[str] = field(default_factory=set)
    lookalikes: list[Cluster] = field(default_factory=list)  # other clusters that may be the same person


def dossier(nil_id: str, state: State) -> Dossier:
    clusters = Clusters(Transaction(state))
    cluster = clusters.get(nil_id)
    found = Dossier(cluster.id if cluster else nil_id, clusters.is_erased(nil_id))
    if cluster:
        found.promoted, found.names = cluster.promoted, [cluster.name, *cluster.aliases]
        found.articles = {evidence.article_id for evidence in cluster.evidence}
    for key, value in everything(state, "decision/"):  # a kill ends a cluster, and leaves these
        if found.id.encode() in value and (decision := Decisions(Transaction(state)).get(key.partition("/")[2])):
            for event in (event for event in decision.events if isinstance(event, ArticleLinked)):
                if names := [mention.text for mention in event.mentions if mention.nil_id == found.id]:
                    found.names += names
                    found.articles.add(event.article_id)
    found.names = list(dict.fromkeys(found.names))
    keys = [words for name in full(found.names) or found.names if (words := normalise(name).split())]
    for _, value in everything(state, "cluster/") if keys else ():
        other = msgspec.msgpack.decode(value, type=Cluster)
        theirs = map(str.split, full(other.keys) or other.keys)
        if other.id != found.id and any(starmap(_may_be_one, product(keys, theirs))):
            found.lookalikes.append(other)
    return found


def _may_be_one(ours: list[str], theirs: list[str]) -> bool:
    """The same surname and, unless one is only that, the same initial."""
    if not theirs or ours[-1] != theirs[-1]:
        return False
    shorter, longer = sorted((ours, theirs), key=len)
    return longer[-len(shorter) :] == shorter or ours[0][0] == theirs[0][0]
