"""Plain Kafka clients, for the commands that write to a topic or read one."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaConnectionError, KafkaError, KafkaTimeoutError

from nel_core import NelError
from streams import topics
from streams.connection import Connection
from streams.topics import Topic

IN_FLIGHT = 500


class _LastFailure(logging.Handler):
    """The client retries a failed connection until it times out, and only its log says why it failed."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        cause = record.getMessage().partition("Connection lost: ")[2]
        if cause and not (self.cause and "TimedOut" in cause):  # the deadline cuts the last try short
            self.cause = cause


@contextmanager
def explained(connection: Connection) -> Iterator[None]:
    (log := logging.getLogger("kafka.net")).addHandler(last := _LastFailure())
    try:
        yield
    except (KafkaConnectionError, KafkaTimeoutError) as error:
        hint = "check the address, and what it wants of TLS and SASL"
        raise NelError(f"cannot reach the broker at {connection.broker} ({last.cause or error}); {hint}") from None
    except KafkaError as error:
        raise NelError(f"the broker at {connection.broker} refused: {error}") from None
    finally:
        log.removeHandler(last)


class Message(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]] | None = None


@contextmanager
def sender(connection: Connection, topic: Topic, linger_ms: int = 5) -> Iterator[Callable[[Message], Any]]:
    """Gives a function that sends a message, and gives its future."""
    with explained(connection):
        topics.ensure(connection, [topic])
        name, partition = topic.name(connection), 0 if topic.single else None
        settings = {"linger_ms": linger_ms, "batch_size": 200_000, "max_request_size": topics.MAX_RECORD}
        with closing(KafkaProducer(**connection.client_settings(), **settings)) as producer:
            yield lambda message: producer.send(name, message.value, message.key, message.headers, partition)


def send(connection: Connection, topic: Topic, messages: Iterable[Message]) -> int:
    """Sends them in order, and gives their number once the broker has them all."""
    count, sends = 0, deque[Any]()
    with sender(connection, topic) as send_one:
        for message in messages:
            sends.append(send_one(message))
            while sends and (sends[0].is_done or len(sends) > IN_FLIGHT):
                sends.popleft().get()
            count += 1
        for sent in sends:
            sent.get()
    return count


def read(connection: Connection, wanted: list[Topic], *, old: bool = True, follow: bool = False) -> Iterator[Any]:
    """The records of these topics, in no consumer group. Unless it follows them, it ends where they now do."""
    with explained(connection), closing(consumer(connection)) as reader:
        counts = topics.ensure(connection, wanted)
        partitions = [TopicPartition(t.name(connection), n) for t, count in counts.items() for n in range(count)]
        reader.assign(partitions)
        ends = reader.end_offsets(partitions)
        for partition, offset in (reader.beginning_offsets(partitions) if old else ends).items():
            reader.seek(partition, offset)
        while follow or any(reader.position(partition) < end for partition, end in ends.items()):
            for partition, records in reader.poll(timeout_ms=500).items():
                yield from (record for record in records if follow or record.offset < ends[partition])


def read_span(reader: Any, topic: str, number: int, start: int, stop: int) -> Iterator[Any]:
    """What a partition still has from offset `start` up to `stop`."""
    reader.assign([partition := TopicPartition(topic, number)])
    start = max(start, reader.beginning_offsets([partition])[partition])
    stop = min(stop, reader.end_offsets([partition])[partition])
    reader.seek(partition, start)
    while reader.position(partition) < stop:
        yield from (record for record in reader.poll(timeout_ms=500).get(partition, []) if record.offset < stop)


def consumer(connection: Connection, wait_ms: int = 100, **settings: Any) -> Any:
    return KafkaConsumer(
        **connection.client_settings(),
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        allow_auto_create_topics=False,
        fetch_max_wait_ms=wait_ms,
        reconnect_backoff_max_ms=1000,  # or an edit would wait up to half a minute after an outage
        **settings,
    )
