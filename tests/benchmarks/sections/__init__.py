"""Each section takes a `Bench` and yields rows of the report."""

from tests.benchmarks.sections import (
    answers,
    busy,
    code,
    commands,
    features,
    idle,
    index,
    intake,
    jobs,
    routing,
    steady,
)

SECTIONS = {
    "index": index.measure,
    "questions": answers.measure,
    "code": code.measure,
    "features": features.measure,
    "jobs": jobs.measure,
    "latency": intake.measure_latency,
    "records": intake.measure_throughput,
    "ingest": intake.measure_ingest,
    "busy": busy.measure,
    "reloads": busy.measure_reloads,
    "steady": steady.measure,
    "routing": routing.measure,
    "commands": commands.measure,
    "idle": idle.measure,
}
