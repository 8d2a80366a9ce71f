"""Waits for what has been sent so far to reach `publish`, since a kill or a later embargo may be among it."""

import time
from contextlib import closing
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError

from streams import clients, stages
from streams.connection import Connection
from streams.stages import Stage

EARLIER = (stages.EXTRACT, stages.SEARCH, stages.DISAMBIGUATE)
POLL_SECONDS = 0.1
LOOK_SECONDS = 0.5  # between looks at the records that a stage has not committed
RETRY_SECONDS = 1


class Upstream:
    """A stage commits a record only once the next topic has its output, so commits can be followed down the line."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.obstacle = ""  # what `wait` is waiting for

    def wait(self) -> float:
        """Blocks for as long as it takes, and gives a time: all that was sent before it is now in publish's topic."""
        self.obstacle = "the broker has not answered"
        while True:
            start = time.time()
            try:
                with closing(KafkaAdminClient(**self._connection.client_settings())) as admin:
                    for stage in EARLIER:
                        self._wait_for(stage, admin)
                return start
            except KafkaError as error:
                self.obstacle = f"cannot tell how far the earlier stages are: {error}"
                time.sleep(RETRY_SECONDS)

    def _wait_for(self, stage: Stage, admin: KafkaAdminClient) -> None:
        topic, group = stage.source.name(self._connection), stage.group(self._connection)
        ends, looked = _ends(admin, topic), time.monotonic()
        while spans := _uncommitted(admin, group, ends):
            self.obstacle = f"{stage.name} has yet to pass {sum(map(len, spans.values())):,} records of {topic}"
            if time.monotonic() - looked > LOOK_SECONDS:
                if not self._hold_articles(spans):
                    return
                looked = time.monotonic()
            time.sleep(POLL_SECONDS)

    def _hold_articles(self, spans: dict[Any, range]) -> bool:
        """No commit ever passes a last offset that has expired, was aborted or only marks a transaction's end.
        A transaction that is still open may yet give an article."""
        with closing(clients.consumer(self._connection, isolation_level="read_committed")) as reader:
            settled = reader.end_offsets(list(spans))
            return any(
                settled[at] < span.stop or any(clients.read_span(reader, at.topic, at.partition, span.start, span.stop))
                for at, span in spans.items()
            )


def waiting(admin: KafkaAdminClient, connection: Connection, stage: Stage) -> dict[Any, range]:
    """By partition, the offsets that the stage has yet to commit."""
    return _uncommitted(admin, stage.group(connection), _ends(admin, stage.source.name(connection)))


def _ends(admin: KafkaAdminClient, topic: str) -> dict[Any, int]:
    [found] = admin.describe_topics([topic])
    if not found["partitions"]:
        raise KafkaError(f"the broker lists no partitions of {topic}")
    latest = {TopicPartition(topic, each["partition_index"]): OffsetSpec.LATEST for each in found["partitions"]}
    ends = admin.list_partition_offsets(latest)
    return {at: ends[at].offset for at in latest}


def _uncommitted(admin: KafkaAdminClient, group: str, ends: dict[Any, int]) -> dict[Any, range]:
    commits = admin.list_group_offsets({group: list(ends)})[group]
    spans = {at: range(max(0, commits[at].offset) if at in commits else 0, end) for at, end in ends.items()}
    return {at: span for at, span in spans.items() if span}
