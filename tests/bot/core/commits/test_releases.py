import pytest

from bot.core.commits.releases import floating, is_final, version_of


@pytest.mark.parametrize(
    ("tag", "series", "numbers"),
    [
        ("v3.11.0", "", (3, 11, 0)),
        ("1.2", "", (1, 2)),
        ("v7", "", (7,)),
        ("tools/v0.2.0", "tools", (0, 2, 0)),
        ("@acme/cli@1.1.0", "@acme/cli", (1, 1, 0)),
        ("quill2-v1.0.0", "quill2", (1, 0, 0)),
        ("REL_16_1", "rel", (16, 1)),
        ("quill-7_88_1", "quill", (7, 88, 1)),
        ("release-1-2-3", "release", (1, 2, 3)),
        ("2026.01.5", "", (2026, 1, 5)),
        ("@acme/test-utils@2.0.0", "@acme/test-utils", (2, 0, 0)),
        ("tools/dev-server/v1.0.0", "tools/dev-server", (1, 0, 0)),
        ("v1.28.1+build2", "", (1, 28, 1)),
        ("5.4.0.Final", "", (5, 4, 0)),
    ],
)
def test_final_versions(tag, series, numbers):
    assert is_final(tag) and version_of(tag) == (series, numbers)


@pytest.mark.parametrize(
    "tag",
    ["v3.11.0rc1", "v1.0.0-beta.2", "v0.2.0-pre.1", "v0.18.dev0", "REL_16_BETA1", "candidate-20240101.755",
     "nightly-2026-01-05", "2026-01-05", "build-77", "latest", "before-1.2", "backup/v1.2", "cli@1.0.0-rc.1+b2"],
)  # fmt: skip
def test_other_tags(tag):
    assert not is_final(tag)


def test_a_short_version_floats_only_where_it_follows_a_longer_one():
    assert floating({"v2": "b", "v2.1": "b", "v2.1.0": "a", "v2.1.1": "b", "v3.0": "c", "v3.0.1": "d", "v4": "e"}) == {
        "v2",
        "v2.1",
    }
