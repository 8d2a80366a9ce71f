"""Searches the whole state for what is left of erased clusters, a little in each tick."""

from collections.abc import Callable

from msgspec.structs import replace

from nel_core.cluster.clusters import Clusters
from nel_core.cluster.profile import Cluster
from nel_core.cluster.recent import Recent, Sighting
from nel_core.language.names import normalise, surnames
from nel_core.messages.events import (
    ArticleLinked,
    EntityEmerged,
    EntityErased,
    EntityEvent,
    EntityMerged,
    ErasedName,
    Event,
)
from nel_core.publish.decisions import Decision, Decisions
from nel_core.publish.erasure import Erased, Names, Scrub
from nel_core.publish.ledger import Mark
from nel_core.publish.stores import Store
from nel_core.publish.stories import Story
from nel_core.state import Table, Transaction

BYTES = 2_000_000  # read in one tick


def blanked(event: Event) -> Event:
    """For storing with its text. Its `url` and `meta` may spell the name in any way, so they go."""
    if not (isinstance(event, ArticleLinked) and event.erased):
        return event
    names = Names((getattr(event, name.field) or "")[name.start : name.end] for name in event.erased)
    headline, body = (text and names.blanked(text) for text in (event.headline, event.body))
    return replace(event, headline=headline, body=body, url=None, meta={})


def erase_now(store: Store, nil_id: str) -> None:
    """What ticks would do, for a folder that no linker has open."""
    with store.batch():
        (transaction := Transaction(store)).upgrade()
        Erased(transaction).add(nil_id, Clusters(transaction))
        transaction.commit()
        while (scrubber := Scrubber(transaction := Transaction(store))).is_due:
            scrubber.step()
            transaction.commit()
    store.purge()


class Scrubber:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._erased, self._clusters = transaction, Erased(transaction), Clusters(transaction)
        self._scrub = self._erased.scrubs.get("") or Scrub()
        self._names = Names(self._scrub.names)

    @property
    def is_due(self) -> bool:
        return bool(self._scrub.ids)

    def step(self) -> None:
        # In the order of their keys. The clusters come first, as they give the ids that were merged into erased ones.
        tables: dict[str, Callable[[str], None]] = {
            "cluster/": self._cluster,
            "decision/": self._decision,
            "edit/": self._mark,
            "recent/": self._sightings,
            "story/": self._story,
        }
        left, scrub = BYTES, self._scrub
        for prefix, clean in tables.items():
            for key, value in self._transaction.scan(prefix, scrub.after):
                if prefix == "cluster/" or self._may_hold(value):
                    clean(key.removeprefix(prefix))
                if (left := left - len(value) - 500) < 0:
                    return self._erased.scrubs.put("", replace(scrub, after=key))
        self._erased.scrubs.put("", None)

    def _may_hold(self, value: bytes) -> bool:
        return any(each.encode() in value for each in (*self._scrub.ids, *self._scrub.names))

    def _cluster(self, nil_id: str) -> None:
        table = Table(self._transaction, "cluster", Cluster)
        if cluster := table.get(nil_id):
            if cluster.merged_into and nil_id not in self._scrub.ids:
                self._scrub.ids += [nil_id] if self._clusters.is_erased(nil_id) else []
            for evidence in cluster.evidence:
                evidence.description = None if self._names.are_in(evidence.description) else evidence.description
                self._names.strike_from(evidence.sketch)
            if cluster != table.get(nil_id):
                table.put(nil_id, cluster)

    def _decision(self, key: str) -> None:
        decisions = Decisions(self._transaction)
        if decision := decisions.get(key):
            events = [cleaned for event in decision.events if (cleaned := self._cleaned(event))]
            decisions.put(key, Decision.of(events, []))

    def _cleaned(self, event: Event) -> Event | None:
        ids, names = self._scrub.ids, self._names
        if isinstance(event, EntityEvent) and not isinstance(event, EntityErased):
            if event.nil_id in ids or (isinstance(event, EntityMerged) and event.into in ids):
                return None
            if isinstance(event, EntityEmerged) and names.are_in(event.description):
                event.description = None
        if isinstance(event, ArticleLinked):
            theirs = [mention for mention in event.mentions if mention.nil_id in ids]
            names = Names([*self._scrub.names, *(mention.text for mention in theirs)])
            event.mentions = [mention for mention in event.mentions if mention.nil_id not in ids]
            event.erased += [ErasedName(mention.field, mention.start, mention.end) for mention in theirs]
            event.entities = [
                replace(entity, description=None) if names.are_in(entity.description) else entity
                for entity in event.entities
                if entity.id not in ids
            ]
        return blanked(event) if isinstance(event, ArticleLinked) and event.body is not None else event

    def _mark(self, key: str) -> None:
        marks = Table(self._transaction, "edit", Mark)
        if mark := marks.get(key):
            marks.put(key, replace(mark, moves=[move for move in mark.moves if move.ended not in self._scrub.ids]))

    def _sightings(self, key: str) -> None:
        table = Table(self._transaction, "recent", list[Sighting])
        table.put(key, [sighting for sighting in table.get(key) or () if sighting.id not in self._scrub.ids])

    def _story(self, key: str) -> None:
        stories = Table(self._transaction, "story", Story)
        if (story := stories.get(key)) and (traces := story.traces):
            theirs = [name for name, nil_id in traces.clusters if nil_id in self._scrub.ids]
            for name in theirs:
                self._erased.add_to_story(key, name)
            short = {form for name in (*theirs, *map(normalise, self._scrub.names)) for form in surnames(name)}
            Recent(self._transaction).withdraw(key, short.intersection(traces.names))
            traces.names = [name for name in traces.names if name not in short]
            traces.clusters = [pair for pair in traces.clusters if pair[1] not in self._scrub.ids]
            stories.put(key, story)
