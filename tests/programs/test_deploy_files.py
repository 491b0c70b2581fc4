"""The files in deploy/, and /metrics, before the programs that read them."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.bot import INGEST_TOKEN, running_bot
from tests.support.postgres import free_port
from tests.support.programs import needs, run, serving
from tests.support.records import record
from tests.support.requests import get

DEPLOY = Path(__file__).parents[2] / "deploy"


@needs("docker-compose")
def test_compose_hands_the_secrets_on(tmp_path):
    shutil.copytree(DEPLOY, tmp_path / "deploy")
    (tmp_path / ".env").write_text("SLACK_BOT_TOKEN=xoxb-made-up\nPOSTGRES_PASSWORD=made/up\n")
    options = "--file=deploy/compose.yaml", "--env-file=.env"
    services = json.loads(run(tmp_path, "docker-compose", *options, "config", "--format=json"))["services"]
    bot, database = services["bot"]["environment"], services["database"]["environment"]
    assert bot["SLACK_BOT_TOKEN"] == "xoxb-made-up"
    assert bot["PGPASSWORD"] == database["POSTGRES_PASSWORD"] == "made/up"


@needs("systemd-analyze")
def test_systemd_has_no_complaint(tmp_path):
    unit = (DEPLOY / "commitcast.service").read_text().replace("/opt/commitcast", sys.prefix)
    (tmp_path / "commitcast.service").write_text(unit)
    # It only warns of a key that it does not know, and also speaks of the machine's own units.
    assert "commitcast" not in run(tmp_path, "systemd-analyze", "verify", "./commitcast.service")


@needs("promtool")
async def test_prometheus_has_no_complaint(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(record("Work", "cpu/a"))
        await workspace.command("help", "general")
        _, metrics = await get(bot, "/metrics", INGEST_TOKEN)
    assert "commitcast_commits" in metrics
    assert run(tmp_path, "promtool", "check", "metrics", input=metrics) == ""


@pytest.fixture
def kubectl(tmp_path):
    """Of an API server with no nodes."""
    store, peers, port = free_port(), free_port(), free_port()
    (tmp_path / "tokens.csv").write_text("made-up,admin,1,system:masters\n")
    run(tmp_path, "openssl", "genrsa", "-out", "accounts.key", "2048")
    etcd = [
        f"--listen-client-urls=http://127.0.0.1:{store}", f"--advertise-client-urls=http://127.0.0.1:{store}",
        f"--listen-peer-urls=http://127.0.0.1:{peers}", f"--initial-advertise-peer-urls=http://127.0.0.1:{peers}",
        f"--initial-cluster=default=http://127.0.0.1:{peers}",
    ]  # fmt: skip
    api = [
        f"--etcd-servers=http://127.0.0.1:{store}", f"--secure-port={port}", "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=.",
        "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
        "--service-account-issuer=commitcast",
    ]  # fmt: skip
    client = f"--server=https://127.0.0.1:{port}", "--certificate-authority=apiserver.crt", "--token=made-up"
    with serving(tmp_path, store, "etcd", *etcd), serving(tmp_path, port, "kube-apiserver", *api):
        yield lambda *arguments: run(tmp_path, "kubectl", *client, *arguments)


@needs("kube-apiserver", "kubectl", "etcd", "openssl")
def test_kubernetes_takes_the_manifest_under_its_strictest_policy(kubectl):
    kubectl("create", "namespace", "bot")
    # With no controller there is no pod to refuse, but the Deployment's template gets the warning.
    kubectl("label", "namespace", "bot", "pod-security.kubernetes.io/warn=restricted")
    strictly = "--namespace=bot", "--validate=strict", "--warnings-as-errors"
    assert kubectl("apply", *strictly, "--filename", DEPLOY / "kubernetes").count(" created") == 3
    assert "violate PodSecurity" in kubectl("create", "deployment", "lax", "--image=lax", "--namespace=bot")
