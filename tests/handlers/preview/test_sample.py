import re
import subprocess

import pytest

from bot.config import build_config
from handlers.preview.sample import SAMPLE_AREAS, write_sample

NOW = 1_780_000_000
DAY = 86_400
ROCDL = ["--no-merges", "--full-history", "--", "compiler/targets/ROCDL"]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "quill.git"
    write_sample(folder, NOW)
    return folder


def git(folder, *arguments):
    return subprocess.check_output(["git", f"--git-dir={folder}", *arguments], text=True).splitlines()


def test_it_is_twelve_weeks_of_sound_history(sample):
    times = [int(line) for line in git(sample, "log", "--first-parent", "--format=%ct", "main")]
    assert 350 < len(times) < 450
    assert times == sorted(times, reverse=True)
    assert NOW - 84 * DAY <= times[-1] < times[0] <= NOW
    assert git(sample, "fsck", "--strict", "--no-progress") == []
    assert git(sample, "tag", "--merged", "HEAD") == ["v1.0.0", "v1.1.0"]
    assert all(address.endswith("@example.com") for address in git(sample, "log", "--format=%ae"))


def test_it_is_the_same_each_time_whatever_the_environment(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    write_sample(tmp_path / "again", NOW)
    assert git(tmp_path / "again", "rev-parse", "main") == git(sample, "rev-parse", "main")
    assert not (tmp_path / "elsewhere").exists()


def test_each_area_is_valid_and_busy(sample):
    config = build_config({"repos": [{"name": "quill", "areas": SAMPLE_AREAS}]}, sample, {})
    for area in config.repos[0].areas:
        assert area.channels
        assert len(git(sample, "log", "--oneline", "--", *area.prefixes)) > 20


def test_the_last_week_of_rocdl_fills_two_pages_and_tells_a_story(sample):
    titles = git(sample, "log", f"--since={NOW - 7 * DAY}", "--format=%s", *ROCDL)
    assert len(titles) >= 14
    assert {"Revert", "Reapply", "Bump", "[NFC]"} <= {title.split()[0] for title in titles}


def test_reverts_name_real_commits(sample):
    reverted = re.findall(r"This reverts commit (\w{40})", "\n".join(git(sample, "log", "--format=%b")))
    revert, original = git(sample, "show", "--no-patch", "--format=%s", *reverted)
    assert revert.startswith(f'Revert "{original}"')


def test_a_merge_brings_three_commits(sample):
    (merge,) = git(sample, "rev-list", "--merges", "main")
    assert len(git(sample, "rev-list", f"{merge}^1..{merge}^2")) == 3


def test_somebody_contributes_for_the_first_time(sample):
    recent = set(git(sample, "log", f"--since={NOW - DAY}", "--format=%an"))
    assert recent - set(git(sample, "log", f"--until={NOW - DAY}", "--format=%an")) == {"Nova Firsttimer"}


def changed_lines(sample, title, *options):
    (sha,) = git(sample, "log", "--format=%H", f"--grep=^{title}")
    return sorted(line for line in git(sample, "show", "-U0", *options, sha) if re.match(r"[-+](?![-+]{2})", line))


def test_a_revert_is_the_exact_inverse(sample):
    original = changed_lines(sample, r"\[ROCDL\] Use DMA")
    assert len(original) == 4
    assert changed_lines(sample, "Revert", "-R") == original


def test_every_commit_changes_something(sample):
    assert git(sample, "log", "--no-merges", "--format=%h") == git(
        sample, "log", "--no-merges", "--format=%h", "--", "."
    )


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("rocdl-chip", "[ROCDL] Tidy up the options"),
        ("rocdl-link-bitcode", "Bump linker"),
        ("rocdl-legacy-waves", "[ROCDL] Remove the"),
        ("quill_pool_trim", "[Runtime] Let the allocator"),
        ("compile_file", "[Python] Match the style"),
    ],
)
def test_a_documented_name_leaves_the_code(sample, name, title):
    gone, came = git(sample, "log", "--format=%s", f"-S{name}", "--", ":!*.md")
    assert gone.startswith(title) and came.startswith("Import Quill")
    assert git(sample, "grep", "-l", name, "v1.0.0", "--", "docs")
    assert not any(name in line for line in git(sample, "grep", "-h", "", "main", "--", ":!CHANGELOG.md"))


def test_commits_add_functions_and_change_lines_inside_them(sample):
    patch = "\n".join(git(sample, "log", "-p", "-U0", "v1.0.0..main"))
    assert len(re.findall(r"^\+static void lower\w+\(", patch, re.MULTILINE)) > 10
    assert len(re.findall(r"^@@ .* @@ (?:bool match|void apply)", patch, re.MULTILINE)) > 100
    assert "@@ def compile_file(" in patch and "@@ pub fn load_module(" in patch
    assert '+requires-python = ">=3.11"' in patch
