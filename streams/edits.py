"""The log of edits on `kb-updates`."""

import threading
from collections import deque
from collections.abc import Iterable
from contextlib import closing
from typing import Any

import msgspec
from kafka import TopicPartition
from kafka.errors import KafkaError

from nel_core.kb.edits.drafts import Known
from nel_core.kb.edits.folder import Records
from nel_core.kb.edits.format import Edit, encode
from nel_core.messages.events import ArticleLinked, EntityEmerged, Event
from streams import clients, topics
from streams.connection import Connection


def submit(connection: Connection, edits: Iterable[Edit]) -> None:
    """Each has a key of its own, so that a topic which someone compacts loses none."""
    clients.send(connection, topics.KB_UPDATES, (clients.Message(edit.id.encode(), encode(edit)) for edit in edits))


class Follower:
    """A plain consumer, in no group. It starts caught up, and each call gives the records that are new."""

    def __init__(self, connection: Connection, *, follow: bool = True) -> None:
        self._connection, self._failure = connection, list[Exception]()
        self._records, self._next = deque[tuple[int, bytes]](), 0
        self._partition = TopicPartition(topics.KB_UPDATES.name(connection), 0)
        with clients.explained(connection), closing(clients.consumer(connection)) as reader:
            topics.ensure(connection, [topics.KB_UPDATES])
            self._keep(clients.read_span(reader, self._partition.topic, 0, 0, 2**63))
        if follow:
            threading.Thread(target=self._follow, daemon=True).start()

    def __call__(self) -> Records:
        """Raises if the log can no longer be followed, as linking on without it would ignore the editors."""
        if self._failure:
            raise self._failure[0]
        return [self._records.popleft() for _ in range(len(self._records))]

    def _keep(self, records: Iterable[Any]) -> None:
        for record in records:
            self._records.append((record.offset, record.value or b""))
            self._next = record.offset + 1

    def _follow(self) -> None:
        try:
            with clients.explained(self._connection), closing(clients.consumer(self._connection, 500)) as reader:
                reader.assign([self._partition])
                reader.seek(self._partition, self._next)
                while True:
                    try:
                        self._keep(reader.poll(timeout_ms=5000).get(self._partition, []))
                    except KafkaError as error:
                        if not error.retriable:
                            raise
        except Exception as error:
            self._failure.append(error)


def cluster(connection: Connection, nil_id: str) -> Known | None:
    """What the public topics say of a cluster. Its state is not read, since that holds embargoed text."""
    for topic in (topics.ENTITY_EVENTS, topics.LINKED):
        for record in clients.read(connection, [topic]):
            match msgspec.json.decode(record.value, type=Event) if nil_id.encode() in (record.value or b"") else None:
                case EntityEmerged() as event if event.nil_id == nil_id:
                    return Known(event.name, event.entity_type, event.description, event.aliases)
                case ArticleLinked() as event if named := [each for each in event.entities if each.id == nil_id]:
                    aliases = [mention.text for mention in event.mentions if mention.nil_id == nil_id]
                    return Known(named[0].name, named[0].type, named[0].description, aliases)
    return None
