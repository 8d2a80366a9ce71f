"""Every topic, the settings that it needs, and the checks that a worker makes before it starts."""

import logging
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer, errors
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.protocol.admin import CreateTopicsRequest, DescribeConfigsRequest
from kafka.protocol.metadata import ApiVersionsRequest

from nel_core import NelError
from streams.connection import Connection

MAX_RECORD = 8_000_000  # bytes before compression; topics allow a little more, for Kafka's framing
PARTITIONS = 6
_DAY = 86_400_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Topic:
    base_name: str
    days: int | None  # None: for ever
    single: bool = False  # only partition 0 is used
    large: bool = False  # holds records above Kafka's default limit
    extra: dict[str, str] = field(default_factory=dict, compare=False)

    def name(self, connection: Connection) -> str:
        return connection.prefix + self.base_name

    @property
    def settings(self) -> dict[str, str]:
        return {
            "cleanup.policy": "delete",
            "retention.ms": str(self.days * _DAY if self.days else -1),
            **({"max.message.bytes": str(2**23)} if self.large else {}),
            **self.extra,
        }


# The broker's clock stamps an article, so that no producer's can reorder versions or age the state.
ARTICLES = Topic("articles", 7, extra={"message.timestamp.type": "LogAppendTime"})
LINKED = Topic("linked-articles", 14, large=True)
ENTITY_EVENTS = Topic("entity-events", 28)
KB_UPDATES = Topic("kb-updates", None, single=True)
DEAD_LETTERS = Topic("dead-letters", 28, single=True)
TO_SEARCH = Topic("nel-to-search", 7, large=True)
TO_DISAMBIGUATE = Topic("nel-to-disambiguate", 7, large=True)
TO_PUBLISH = Topic("nel-to-publish", 7, single=True, large=True)
STATE = Topic(
    "nel-publish-state",
    None,
    single=True,
    large=True,
    # Only closed segments are compacted, and a worker that comes back must still see what was deleted.
    extra={
        "cleanup.policy": "compact",
        "segment.ms": str(_DAY),
        "delete.retention.ms": str(14 * _DAY),
        "max.compaction.lag.ms": str(_DAY),  # or an erased name could stay until half the log had changed
    },
)
ALL = (ARTICLES, LINKED, ENTITY_EVENTS, KB_UPDATES, DEAD_LETTERS, TO_SEARCH, TO_DISAMBIGUATE, TO_PUBLISH, STATE)


def ensure(
    connection: Connection, topics: Iterable[Topic] = ALL, partitions: int = PARTITIONS, replicas: int | None = None
) -> dict[Topic, int]:
    """Creates those that are missing, refuses any that would lose data, and gives each one's partition count."""
    names = {topic.name(connection): topic for topic in topics}
    with closing(KafkaAdminClient(**connection.client_settings())) as admin:
        counts = _partition_counts(admin, names)
        if missing := {name: topic for name, topic in names.items() if name not in counts}:
            counts |= _create(admin, connection, missing, partitions, replicas)
        faults = [
            fault for name, found in _settings(admin, names).items() for fault in _faults(name, names[name], found)
        ]
    inputs, state = TO_PUBLISH.name(connection), STATE.name(connection)
    if inputs in counts and state in counts and counts[inputs] != counts[state]:
        faults.append(
            f"{inputs} has {counts[inputs]} partitions and {state} has {counts[state]}, so a worker could be "
            "given the articles without their state; raise the lower count to match"
        )
    if faults:
        raise NelError("; ".join(faults))
    return {topic: counts[name] for name, topic in names.items()}


def require_feed(connection: Connection) -> None:
    """For a command that only looks, and should not answer from a feed that it has just made."""
    with closing(KafkaAdminClient(**connection.client_settings())) as admin:
        if not _partition_counts(admin, [name := ARTICLES.name(connection)]):
            raise NelError(f"the broker has no topic {name}; check --topic-prefix")


def cluster_id(connection: Connection) -> str:
    with closing(KafkaAdminClient(**connection.client_settings())) as admin:
        return str(admin.describe_cluster()["cluster_id"])


def _partition_counts(admin: KafkaAdminClient, names: Iterable[str]) -> dict[str, int]:
    found = admin.describe_topics(list(names))
    if denied := [
        topic["name"] for topic in found if topic["error_code"] == errors.TopicAuthorizationFailedError.errno
    ]:
        raise NelError(f"this user may not describe {', '.join(denied)}")
    return {topic["name"]: len(topic["partitions"]) for topic in found if topic["partitions"]}


def _create(
    admin: KafkaAdminClient, connection: Connection, missing: dict[str, Topic], partitions: int, replicas: int | None
) -> dict[str, int]:
    if not _offers(admin, CreateTopicsRequest):  # then asking after a topic is the way to make it
        with closing(KafkaProducer(**connection.client_settings())) as producer:
            return {name: len(producer.partitions_for(name)) for name in missing}
    replicas = replicas or min(3, len(admin.describe_cluster()["brokers"]))
    wanted = {
        name: {
            "num_partitions": 1 if topic.single else partitions,
            "replication_factor": replicas,
            "configs": {**topic.settings, "min.insync.replicas": str(2 if replicas > 2 else 1)},
        }
        for name, topic in missing.items()
    }
    for result in admin.create_topics(wanted, raise_errors=False)["topics"]:
        error = errors.for_code(result["error_code"])
        if error is errors.NoError:
            log.info("created the topic %s", result["name"])
        elif error is not errors.TopicAlreadyExistsError:  # another worker was first
            raise NelError(
                f"cannot create the topic {result['name']}: {result.get('error_message') or error.__name__}; "
                "have an administrator run `nel topics`"
            )
    admin.wait_for_topics(list(missing))
    return _partition_counts(admin, missing)


def _offers(admin: KafkaAdminClient, request: Any) -> bool:
    """Asks the broker itself: the client only assumes, from the version that we give it."""
    offered = admin._manager.run(admin._manager.send, ApiVersionsRequest(version=0))
    return any(api.api_key == request.API_KEY for api in offered.api_keys)


def _settings(admin: KafkaAdminClient, names: Iterable[str]) -> dict[str, dict[str, str]]:
    """As far as the broker will tell this user."""
    if not _offers(admin, DescribeConfigsRequest):
        return {}
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    described = admin.describe_configs(resources, config_filter="all").get("topic", {})
    return {name: {key: entry["value"] for key, entry in found.items()} for name, found in described.items()}


def _faults(name: str, topic: Topic, found: dict[str, str]) -> Iterable[str]:
    policy = found.get("cleanup.policy", "")
    if topic.days is None and "delete" in policy and found.get("retention.ms", "-1") != "-1":
        remedy = "cleanup.policy=compact" if topic is STATE else "retention.ms=-1"
        yield f"{name} deletes old records, which must be kept; set {remedy}"
    if topic.large and int(found.get("max.message.bytes", MAX_RECORD)) < MAX_RECORD:
        yield f"{name} would refuse the longest articles; set max.message.bytes={topic.settings['max.message.bytes']}"
