"""TLS, mutual TLS and SASL on a real broker, and TLS with a password on a real Redis."""

from contextlib import closing
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from groundstream import Pipeline

from tests.monitor.traffic import window
from tests.monitor.watch import Watch
from tests.services.servers import Kafka, Redis, free_ports
from tests.support.cluster import Cluster
from tests.support.commands import run
from tests.support.transcripts import WRONG

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("services")]

PASSWORD = "739204518"
MODULES = "org.apache.kafka.common.security"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("keys"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "stranger.pem")
    for name in ("server", "client"):
        issued = authority.issue_cert("127.0.0.1", "localhost")
        # Java reads only PKCS 8.
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / f"{name}.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
    return folder


@pytest.fixture(scope="module")
def broker(keys):
    ports = dict(zip(("TLS", "MUTUAL", "SASL"), free_ports(3), strict=True))
    settings = {
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MUTUAL:SSL,SASL:SASL_SSL",
        **dict.fromkeys(("ssl.keystore.type", "ssl.truststore.type"), "PEM"),
        "ssl.keystore.location": keys / "server.pem",
        "ssl.truststore.location": keys / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl.oauthbearer.sasl.jaas.config": (
            f'{MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
        ),
        "listener.name.sasl.plain.sasl.jaas.config": (
            f'{MODULES}.plain.PlainLoginModule required user_ida="{PASSWORD}";'
        ),
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": f"{MODULES}.scram.ScramLoginModule required;",
    }
    listeners = "".join(f",{name}://127.0.0.1:{port}" for name, port in ports.items())
    server = Kafka(
        keys / "kafka", listeners, settings, ["--add-scram", f"SCRAM-SHA-512=[name=ida,password={PASSWORD}]"]
    ).start()
    yield SimpleNamespace(address=server.address, ports=ports)
    server.stop()


def flags(broker, keys, listener, **options):
    sasl = {"security_protocol": "SASL_SSL", "sasl_plain_username": "ida", "sasl_plain_password": PASSWORD}
    options = {"ssl_cafile": "ca.pem"} | (sasl if listener == "SASL" else {"security_protocol": "SSL"}) | options
    written = (
        f"--kafka-option={key}={keys / value if value.endswith('.pem') else value}" for key, value in options.items()
    )
    return ["--bootstrap-servers", f"127.0.0.1:{broker.ports[listener]}", *written]


@pytest.mark.parametrize(
    ("listener", "options"),
    [
        ("TLS", {}),
        ("MUTUAL", {"ssl_certfile": "client.pem", "ssl_keyfile": "client.pem"}),
        ("SASL", {"sasl_mechanism": "PLAIN"}),
        ("SASL", {"sasl_mechanism": "SCRAM-SHA-512"}),
        ("SASL", {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": "tests.support.tokens:Provider"}),
    ],
)
def test_a_worker_runs_over_each_kind_of_connection(broker, keys, tmp_path, listener, options):
    with closing(Cluster(broker.address, tmp_path)) as cluster:
        cluster.create_topics().send([WRONG])
        worker = cluster.start_worker(*flags(broker, keys, listener, **options), "--log-level", "debug")
        assert cluster.events(cluster.output, 1)[0]["status"] == "hallucinated"
        assert PASSWORD not in worker.log


@pytest.mark.parametrize(
    ("listener", "options"),
    [
        ("TLS", {"ssl_cafile": "stranger.pem"}),
        ("MUTUAL", {}),
        ("SASL", {"sasl_mechanism": "PLAIN", "sasl_plain_password": "not-it-4471"}),
        ("SASL", {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": "tests.support.tokens:expired"}),
    ],
)
def test_a_refused_connection_is_one_message_with_no_secret(broker, keys, listener, options):
    done = run(
        "worker", *flags(broker, keys, listener, **options), "--connect-timeout-seconds", 2, "--profile", "lexical"
    )
    (message,) = done.stderr.splitlines()
    assert (done.returncode, "TLS or SASL" in message, "not-it-4471" in message) == (1, True, False)


def test_the_monitor_takes_the_same_token_provider(broker, keys, tmp_path):
    options = {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": "tests.support.tokens:Provider"}
    with closing(Watch(broker.address, tmp_path)) as watch:
        watch.start(*flags(broker, keys, "SASL", **options))
        watch.send(window("broken", 0, 40, bad=30))
        assert watch.alerts(1)[0]["state"] == "firing"


def test_redis_with_tls_and_a_password(keys, tmp_path, caplog):
    (port,) = free_ports(1)
    files = ["--tls-cert-file", keys / "server.pem", "--tls-key-file", keys / "server.pem", "--tls-auth-clients", "no"]
    server = Redis(tmp_path, "--tls-port", port, "--requirepass", PASSWORD, *files).start()
    counts = []
    try:
        for password, authority in ((PASSWORD, "ca"), (PASSWORD, "ca"), ("not-it-4471", "ca"), (PASSWORD, "stranger")):
            pipeline = Pipeline.load(
                "lexical", redis_url=f"rediss://:{password}@localhost:{port}?ssl_ca_certs={keys / authority}.pem"
            )
            pipeline.score([WRONG])
            pipeline.cache.flush()
            counts.append((pipeline.cache.counts.redis_hits, pipeline.cache.counts.redis_errors))
    finally:
        server.stop()
    assert counts == [(0, 0), (1, 0), (0, 1), (0, 1)]
    assert "Redis failed" in caplog.text and PASSWORD not in caplog.text and "not-it" not in caplog.text
