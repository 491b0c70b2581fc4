import json
import os
import re
import shutil
import subprocess
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bot.config import load_config
from bot.core.areas.rules import Areas
from bot.slack.manifest import SCOPES, manifest

ROOT = Path(__file__).parent.parent
DEPLOY = ROOT / "deploy"


def test_the_saved_manifest_is_the_codes():
    assert json.loads((DEPLOY / "slack-manifest.json").read_text()) == manifest()


def test_the_manual_lists_each_scope():
    rows = re.findall(r"(?m)^\| `([a-z:._]+)` \| ([a-z].+) \|$", (ROOT / "docs" / "slack.md").read_text())
    assert dict(rows) == SCOPES


@pytest.mark.parametrize("url", ["https://bot.example.org/", "https://bot.example.org/slack/events"])
def test_a_public_url_replaces_socket_mode(url):
    app = manifest(url)
    assert not app["settings"]["socket_mode_enabled"]
    assert re.findall(r'"(https://[^"]+)"', json.dumps(app)) == ["https://bot.example.org/slack/events"] * 3


def test_only_domains_that_slack_accepts_unfurl():
    hosts = ["", "localhost", "192.0.2.1", "A.example.org", *(f"{letter}.example.org" for letter in "abcdef")]
    assert manifest(None, hosts)["features"]["unfurl_domains"] == [f"{letter}.example.org" for letter in "abcde"]


def test_every_dependency_is_pinned_within_its_range():
    def pins(file):
        return dict(re.findall(r"(?m)^(\S+)==(\S+)$", (DEPLOY / file).read_text()))

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras, runtime = project["optional-dependencies"], pins("requirements.txt")
    for wanted, pinned in [
        (project["dependencies"] + extras["postgres"], runtime),
        (
            [*extras["test"], *(each for each in extras["dev"] if each != "commitcast[test]")],
            runtime | pins("requirements-dev.txt"),
        ),
    ]:
        for requirement in map(Requirement, wanted):
            assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("compiler/src/iree/compiler/Codegen/LLVMGPU/ROCDLNewPass.cpp", {"ROCDL", "LLVMGPU"}),
        ("compiler/src/iree/compiler/Codegen/SPIRV/AMDTuning.cpp", {"SPIRV"}),
        ("runtime/src/iree/hal/drivers/amdgpu/queue.c", {"HIP"}),
        ("runtime/src/iree/builtins/ukernel/arch/arm_64/pack.c", {"LLVMCPU"}),
        ("docs/bare-metal/index.md", set()),
    ],
)
def test_the_iree_example_routes(path, expected):
    (repo,) = load_config(DEPLOY / "examples" / "iree.toml").repos
    assert {rule.name for rule in Areas(area.rule(repo.name) for area in repo.areas).of_path(path)} == expected


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_ci_script_pushes_rings_and_fails_when_refused(tmp_path):
    received = []

    class Bot(BaseHTTPRequestHandler):
        def do_POST(self):
            secret = self.headers["Authorization"] or self.headers["X-Gitlab-Token"]
            received.append((self.path, secret, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(401 if "wrong" in secret else 200)
            self.end_headers()

    def notify(*files, **secrets):
        env = {"PATH": os.environ["PATH"], "COMMITCAST_URL": url, "COMMITCAST_REPO": "game"} | secrets
        return subprocess.run([DEPLOY / "ci" / "notify.sh", *files], env=env, capture_output=True).returncode

    (tmp_path / "log.json").write_text("[]\n")
    with HTTPServer(("127.0.0.1", 0), Bot) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        assert notify(tmp_path / "log.json", COMMITCAST_INGEST_TOKEN="push") == 0
        assert notify(COMMITCAST_WEBHOOK_SECRET="ring") == 0
        assert notify(COMMITCAST_WEBHOOK_SECRET="wrong") != 0
        assert notify() != 0
        server.shutdown()
    assert received[:2] == [("/repos/game/records", "Bearer push", b"[]\n"), ("/repos/game/webhook", "ring", b"{}")]
    assert len(received) == 3
