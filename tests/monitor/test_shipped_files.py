"""The Prometheus rules, the dashboard and the Kubernetes entry fit the product."""

import json
import re
import subprocess

import pytest
import yaml
from groundstream.cli.monitor import monitor
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.shard import Shard
from groundstream.monitor.vitals import MonitorVitals
from groundstream.stream.vitals import Vitals

from tests.support.places import ROOT

FOLDER = ROOT / "docker/monitoring"
RULES = yaml.safe_load((FOLDER / "rules.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((FOLDER / "dashboard.json").read_text())["panels"]
QUERIES = [target["expr"].replace("$__rate_interval", "5m") for panel in PANELS for target in panel["targets"]]
# An hour of each series, a value a minute.
HEALTHY = {
    "records_total": "0+600x60",
    "lag": "50x60",
    "partitions": "12x60",
    'cache_total{result="redis_errors"}': "3x60",
    "monitor_partitions": "12x60",
    "monitor_lag": "0x60",
    "monitor_delay_seconds": "4x60",
    'monitor_alerts_waiting{sink="webhook"}': "0x55 1x5",
    'monitor_alerts_dropped_total{sink="webhook"}': "0x60",
}
FAULTS = [
    (None, {}),
    (None, {"records_total": "7x60", "lag": "0x60"}),
    ("WorkersAbsent", {"records_total": "_x60"}),
    ("WorkerStalled", {"records_total": "7x60"}),
    ("WorkerCutOff", {"lag": "_x60"}),
    ("WorkersBehind", {"lag": "20000x60"}),
    ("CacheFailing", {'cache_total{result="redis_errors"}': "0+2x60"}),
    ("MonitorAbsent", {"monitor_partitions": "_x60"}),
    ("MonitorBehind", {"monitor_delay_seconds": "0+60x60"}),
    ("MonitorBehind", {"monitor_lag": "_x60"}),
    ("SinkDown", {'monitor_alerts_waiting{sink="webhook"}': "1x60"}),
    ("AlertsDropped", {'monitor_alerts_dropped_total{sink="webhook"}': "0x55 1x5"}),
]


@pytest.fixture
def promtool(program):
    def check(*arguments):
        done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    return check


def test_promtool_passes_the_rules_the_config_and_the_dashboards_queries(promtool, tmp_path):
    queries = tmp_path / "queries.json"
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(QUERIES)]
    queries.write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", FOLDER / "rules.yaml", queries)
    promtool("check", "config", "--syntax-only", FOLDER / "prometheus.yaml")


def test_each_rule_fires_on_its_own_fault_and_on_no_other(promtool, tmp_path):
    assert {f"Groundstream{name}" for name, _ in FAULTS if name} == {rule["alert"] for rule in RULES}
    cases = []
    for name, changes in FAULTS:
        series = [{"series": f"groundstream_{own}", "values": values} for own, values in (HEALTHY | changes).items()]
        expected = [{"labels": f'{{alertname="Groundstream{name}"}}', "value": 1}] if name else []
        firing = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "1h"}
        cases.append(
            {"interval": "1m", "input_series": series, "promql_expr_test": [firing | {"exp_samples": expected}]}
        )
    (tmp_path / "cases.json").write_text(json.dumps({"rule_files": [str(FOLDER / "rules.yaml")], "tests": cases}))
    promtool("test", "rules", tmp_path / "cases.json")


def test_every_metric_that_is_asked_for_is_served():
    worker, own = Vitals(60), MonitorVitals(["topic"], 60)
    shard = Shard(MonitorSettings(), [], [], own.losses)
    worker.lag, own.lag, shard.clock = 0, 0, 1
    own.hold({0: shard})
    served = {f.name + "_total" * (f.type == "counter") for vitals in (worker, own) for f in vitals.collect()}
    asked = set(re.findall(r"groundstream_\w+", " ".join([*QUERIES, *(rule["expr"] for rule in RULES)])))
    assert asked and asked <= served


def test_the_deployments_set_only_variables_that_the_monitor_reads():
    deployment, _ = yaml.safe_load_all((ROOT / "docker/kubernetes/monitor.yaml").read_text())
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    service = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["monitor"]
    assert container["args"] == service["command"] == ["monitor"]
    assert {own["name"] for own in container["env"]} | set(service["environment"]) <= {p.envvar for p in monitor.params}
