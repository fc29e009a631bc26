from typing import Any

import click

from groundstream.cli.options import POSITIVE, kafka_options, option
from groundstream.monitor.settings import MonitorSettings
from groundstream.settings import KafkaSettings

_SHARE = click.FloatRange(0, 1)


@click.command()
@kafka_options
@option("--verdict-topic", default=MonitorSettings.verdict_topic, help="Where verdicts arrive.")
@option("--dead-letter-topic", default=MonitorSettings.dead_letter_topic, help="Where refused records arrive.")
@option("--alert-topic", default=MonitorSettings.alert_topic, help="Where alerts go.")
@option("--feedback-topic", default=MonitorSettings.feedback_topic, help="Where the page keeps its marks.")
@click.option(
    "--group",
    envvar="GROUNDSTREAM_MONITOR_GROUP",
    default=MonitorSettings.group,
    help="Monitors of one group share the agents.",
)
@option("--create-topics", is_flag=True, help="Create the verdict, dead-letter and alert topics if they are missing.")
@option("--partitions", type=POSITIVE, default=MonitorSettings.partitions, help="Partitions of a created topic.")
@option(
    "--window-seconds",
    type=click.FloatRange(1, 7 * 86400),
    default=MonitorSettings.window_seconds,
    help="The length of a window.",
)
@option(
    "--alert-rate",
    type=_SHARE,
    default=MonitorSettings.alert_rate,
    help="Alert when more than this share of an agent's turns are hallucinated.",
)
@option(
    "--unverifiable-rate",
    type=_SHARE,
    default=MonitorSettings.unverifiable_rate,
    help="The same for unverifiable turns. 1 turns an alert off.",
)
@option(
    "--dead-letter-rate",
    type=_SHARE,
    default=MonitorSettings.dead_letter_rate,
    help="The same for dead letters, among all that the workers publish.",
)
@option(
    "--min-count",
    type=POSITIVE,
    default=MonitorSettings.min_count,
    help="The fewest turns, or dead letters, in a window that alerts.",
)
@option(
    "--resolve-share",
    type=_SHARE,
    default=MonitorSettings.resolve_share,
    help="An alert resolves once its rate is down to this share of the threshold.",
)
@option("--webhook-url", help="Post alerts here, as Slack's incoming webhooks take them.")
@option("--alertmanager-url", help="Post alerts to this Alertmanager, such as http://alertmanager:9093.")
@click.option(
    "--http-port",
    envvar="GROUNDSTREAM_MONITOR_HTTP_PORT",
    type=click.IntRange(0, 65535),
    help="Serve the page, /healthz, /readyz and /metrics. 0 takes a free port.  [default: off]",
)
@option("--http-host", default=MonitorSettings.http_host, help="The address that they are served on.")
@option("--http-token", help="Guards the page, its marks and /metrics. Needed on any address but loopback.")
@option("--page-url", help="Where people reach the page, for the links in alerts.  [default: its loopback address]")
@option(
    "--stall-seconds",
    type=POSITIVE,
    default=MonitorSettings.stall_seconds,
    help="/healthz fails when the counting has stood still for this long.",
)
@option("--no-text", is_flag=True, help="Keep answers and values out of alerts and the page.")
def monitor(kafka: KafkaSettings, **own: Any) -> None:
    """Keep rates for each agent, send alerts and serve a live page.

    Every flag can also be set as GROUNDSTREAM_<FLAG>, except that the group and the port are
    GROUNDSTREAM_MONITOR_GROUP and GROUNDSTREAM_MONITOR_HTTP_PORT.
    """
    settings = MonitorSettings(kafka, **own)
    from groundstream.monitor.topics import prepare_monitor_topics

    # A wrong address is reported before Faust loads.
    prepare_monitor_topics(settings)
    from groundstream.monitor.service import run_monitor

    run_monitor(settings)
