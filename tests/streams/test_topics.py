from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from typer.testing import CliRunner

from nel_cli.main import app
from nel_core import NelError
from streams import clients, topics
from streams.connection import Connection
from tests.streams.brokers import noida


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with noida(tmp_path_factory.mktemp("broker")) as address:
        yield address


def admin(connection):
    return closing(KafkaAdminClient(**connection.client_settings()))


def test_topics_are_created_with_their_settings_once(address):
    command = ["topics", "--broker", address, "--topic-prefix", "made.", "--partitions"]
    first = CliRunner().invoke(app, [*command, "3"], catch_exceptions=False).stdout
    assert {"made.articles partitions=3", "made.kb-updates partitions=1"} <= set(first.splitlines())
    assert CliRunner().invoke(app, [*command, "5"]).stdout == first
    with admin(Connection(address)) as client:
        settings = topics._settings(client, [f"made.{topic.base_name}" for topic in topics.ALL])
    assert settings["made.nel-publish-state"]["cleanup.policy"] == "compact"
    assert settings["made.kb-updates"]["retention.ms"] == "-1"
    assert settings["made.linked-articles"]["max.message.bytes"] == "8388608"


@pytest.mark.parametrize(
    ("topic", "partitions", "settings", "complaint"),
    [
        (topics.STATE, 1, {"cleanup.policy": "delete", "retention.ms": "1000"}, "set cleanup.policy=compact"),
        (topics.KB_UPDATES, 1, {"retention.ms": "1000"}, "set retention.ms=-1"),
        (topics.LINKED, 1, {"max.message.bytes": "1048588"}, "set max.message.bytes=8388608"),
        (topics.TO_PUBLISH, 4, {}, "has 4 partitions and .* has 1"),
    ],
)
def test_a_topic_that_would_lose_data_is_refused(address, topic, partitions, settings, complaint):
    connection = Connection(address, f"{topic.base_name}.")
    made = {"num_partitions": partitions, "replication_factor": 1, "configs": topic.settings | settings}
    with admin(connection) as client:
        client.create_topics({topic.name(connection): made})
    with pytest.raises(NelError, match=complaint):
        topics.ensure(connection)


def test_a_broker_with_no_way_to_create_topics_makes_its_own(mock):
    connection = Connection(mock.address)
    assert (
        clients.send(connection, topics.DEAD_LETTERS, [clients.Message(b"a", b"1"), clients.Message(b"b", None)]) == 2
    )
    records = clients.read(connection, [topics.DEAD_LETTERS])
    assert [(record.partition, record.value) for record in records] == [(0, b"1"), (0, None)]


def test_a_worker_says_why_it_will_not_start(new_feed, mock):
    feed = new_feed(mocked=True)
    mock.create("other.nel-to-publish", 2)
    feed.options[-1] = "other."
    worker = feed.worker("--stage", "publish")
    assert worker.wait() == 1
    assert "without their state" in worker.log


def test_produce_reports_a_bad_article_and_sends_the_rest(feed):
    result = feed.nel("produce", input='{"id": "a", "body": "One."}\n{"body": "x"}\n{"id": 7, "body": "Two."}\n')
    assert result.returncode == 1
    assert "stdin:2" in result.stderr
    records = feed.records(topics.ARTICLES)
    assert [record.key for record in records] == [b"a", b"7"]


@pytest.mark.parametrize("command", ["worker", "produce", "tail", "topics", "dead-letters"])
def test_the_broker_has_no_default(command):
    result = CliRunner().invoke(app, [command], env={"NEL_BROKER": None})
    assert result.exit_code == 2
    assert "--broker" in result.output
