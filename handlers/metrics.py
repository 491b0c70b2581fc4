"""What Prometheus is told."""

import math
from collections.abc import Container

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from bot.core.reports.status_report import SourceStatus, Status

# No repository can have this name.
_UNNAMED = "(private)"


class Metrics:
    """The counters of one process. The gauges are set from the status whenever they are asked for."""

    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        self.slack_errors = Counter("commitcast_slack_errors", "Failed calls to Slack", ["code"], registry=registry)
        self.answer_seconds = Histogram(
            "commitcast_answer_seconds", "Time to answer a command or a click", registry=registry,
            buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 3),
        )  # fmt: skip
        self.reload_failed = Gauge("commitcast_reload_failed", "1 if the last reload was refused", registry=registry)
        self._lag = Gauge(
            "commitcast_source_lag_seconds", "Time since the last whole read", ["repo"], registry=registry
        )
        self._problems = Gauge(
            "commitcast_source_problems", "Failed reads and bad inbox files", ["repo"], registry=registry
        )
        self._commits = Gauge("commitcast_commits", "Commits indexed, without merges", ["repo"], registry=registry)
        self._depth = Gauge("commitcast_queue_depth", "Commits and messages waiting for Slack", registry=registry)
        self._age = Gauge("commitcast_queue_age_seconds", "How long the oldest of them has waited", registry=registry)
        self._held = Gauge("commitcast_channels_held", "Channels whose last post failed", registry=registry)

    def expose(self, status: Status, may_name: Container[str] = ()) -> bytes:
        """The other repositories are counted together under one label, so that an alert on them still fires."""
        by_label: dict[str, list[SourceStatus]] = {}
        for source in status.sources:
            by_label.setdefault(source.repo if source.repo in may_name else _UNNAMED, []).append(source)
        # Otherwise a name shown to one caller would stay for the next.
        for gauge in (self._commits, self._problems, self._lag):
            gauge.clear()
        for label, sources in by_label.items():
            self._commits.labels(label).set(sum(source.commits for source in sources))
            self._problems.labels(label).set(sum(len(source.problems) for source in sources))
            if reads := [source.read_at or -math.inf for source in sources if source.is_polled]:
                self._lag.labels(label).set(status.now - min(reads))
        self._depth.set(sum(channel.waiting for channel in status.channels))
        self._age.set(max((status.now - channel.since for channel in status.channels), default=0))
        self._held.set(sum(bool(channel.problem or status.paused) for channel in status.channels))
        return generate_latest(self._registry)
