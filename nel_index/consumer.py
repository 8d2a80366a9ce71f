"""Feeds the index from Kafka. An event and its offset are one transaction, so a restart loses and repeats nothing."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from nel_index.index import BadEvent, Index

REFRESH = 60  # seconds between looks for new partitions


def consume(index: Index, topics: list[str], follow: bool, **settings: Any) -> Iterator[tuple[str, BadEvent | None]]:
    """Gives each record's place and fault. Unless it follows the topics, it ends where they now do."""
    options = {"enable_auto_commit": False, "auto_offset_reset": "earliest", "allow_auto_create_topics": False}
    with closing(KafkaConsumer(**settings, **options)) as consumer:
        cluster = ",".join(sorted(settings["bootstrap_servers"]))  # another's offsets would skip events
        ends, assigned = _resume(consumer, index, topics, cluster), time.monotonic()
        while follow or any(consumer.position(partition) < end for partition, end in ends.items()):
            for records in consumer.poll(timeout_ms=500).values():
                for record in records:
                    yield f"{record.topic}:{record.partition}:{record.offset}", _store(index, record, cluster)
            index.purge()
            if follow and time.monotonic() > assigned + REFRESH:
                ends, assigned = _resume(consumer, index, topics, cluster), time.monotonic()


def _resume(consumer: Any, index: Index, topics: list[str], cluster: str) -> dict[Any, int]:
    partitions = [TopicPartition(topic, n) for topic in topics for n in consumer.partitions_for_topic(topic) or ()]
    consumer.assign(partitions)
    ends: dict[Any, int] = consumer.end_offsets(partitions)
    for partition, first in consumer.beginning_offsets(partitions).items():
        key = f"{cluster}/{partition.topic}", partition.partition
        stored = index.db.execute("SELECT next FROM offsets WHERE topic = ? AND partition = ?", key).fetchone()
        consumer.seek(partition, stored[0] if stored and first <= stored[0] <= ends[partition] else first)
    return ends


def _store(index: Index, record: Any, cluster: str) -> BadEvent | None:
    fault = None
    with index.db:
        try:
            index.apply(record.value or b"")
        except BadEvent as error:
            index.db.rollback()
            fault = error
        position = f"{cluster}/{record.topic}", record.partition, record.offset + 1
        index.db.execute("REPLACE INTO offsets VALUES (?, ?, ?)", position)
    return fault
