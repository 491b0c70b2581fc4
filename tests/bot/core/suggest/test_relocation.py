from dataclasses import replace

from bot.core.commits.commit import UNKNOWN_BLOB, pack_blobs
from bot.core.suggest.relocation import relocated
from tests.support.history import commit

ABSENT = "0" * 40


def test_earlier_commits_take_the_present_paths():
    old, new = ([f"{folder}/{name}.c" for name in ("loads", "tiles", "waves")] for folder in ("old/amd", "New/ROCm"))
    work = replace(commit("Work", old[0], "gone/a.c"), blobs=pack_blobs([UNKNOWN_BLOB] * 4))
    ids = [UNKNOWN_BLOB, ABSENT] * 3 + [ABSENT, UNKNOWN_BLOB] * 3
    move = replace(commit("Move", *old, *new), blobs=pack_blobs(ids))
    assert [each.paths for each in relocated([work, move], new)] == [(new[0], "gone/a.c"), tuple(new)]
