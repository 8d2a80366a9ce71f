import logging

import pytest
from kafka.errors import KafkaTimeoutError

from nel_core import NelError
from streams import clients, topics
from streams.connection import MECHANISMS, Connection
from tests.streams.feed import NEL, Worker
from tests.streams.gateway import SECRET, USER, gateway


@pytest.fixture
def secured(mock, tmp_path):
    with gateway(mock, tmp_path) as settings:
        (tmp_path / "secret").write_text(SECRET + " \r\n")
        yield settings | {"sasl_username": USER, "sasl_secret_file": tmp_path / "secret"}


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_commands_sign_in_over_tls(secured, mechanism):
    connection = Connection(**secured, sasl_mechanism=mechanism)
    clients.send(connection, topics.ARTICLES, [clients.Message(None, b"hello")])
    assert [record.value for record in clients.read(connection, [topics.ARTICLES])] == [b"hello"]


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-512", "OAUTHBEARER"])
def test_a_worker_signs_in_and_logs_no_secret(secured, mechanism):
    flags = [part for name, value in secured.items() for part in ("--" + name.replace("_", "-"), value)]
    worker = Worker([*NEL, "worker", "--stage", "publish", "--verbose", "--sasl-mechanism", mechanism, *flags])
    try:
        assert worker.ready().stop() == 0
    finally:
        worker.kill()
    assert SECRET not in worker.log


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sasl_secret_file": None, "sasl_secret": "n0t-this"}, "wrong secret"),
        ({"tls_ca": None}, "certificate verify failed"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(secured, monkeypatch, change, cause):
    monkeypatch.setattr("streams.connection.CONNECT_MS", 2000)
    connection = Connection(**secured | change, sasl_mechanism="PLAIN")
    with pytest.raises(NelError, match=cause) as refusal:
        clients.send(connection, topics.ARTICLES, [])
    assert "n0t-this" not in f"{refusal.value} {connection}"


def test_the_timeout_of_a_last_try_does_not_hide_the_cause():
    with pytest.raises(NelError, match="wrong secret"), clients.explained(Connection(broker="127.0.0.1:1")):
        for cause in ("wrong secret", "RequestTimedOutError"):
            logging.getLogger("kafka.net").error("Connection lost: %s", cause)
        raise KafkaTimeoutError


def test_a_password_goes_in_the_clear_only_when_asked():
    sasl = {"broker": "127.0.0.1:1", "sasl_mechanism": "PLAIN", "sasl_username": USER, "sasl_secret": SECRET}
    assert Connection(**sasl).client_settings()["security_protocol"] == "SASL_SSL"
    assert Connection(**sasl, tls=False).client_settings()["security_protocol"] == "SASL_PLAINTEXT"


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"broker": f"{USER}:{SECRET}@127.0.0.1:1"}, "HOST:PORT"),
        ({"broker": "127.0.0.1"}, "HOST:PORT"),
        ({"prefix": "../"}, "topic-prefix"),
        ({"sasl_username": USER}, "need --sasl-mechanism"),
        ({"sasl_mechanism": "PLAIN", "sasl_username": USER}, "NEL_SASL_SECRET"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_connecting(settings, complaint):
    with pytest.raises(NelError, match=complaint) as refusal:
        Connection(**{"broker": "127.0.0.1:1"} | settings)
    assert SECRET not in str(refusal.value)
