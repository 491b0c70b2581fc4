from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config import Repo
from bot.core.areas.rules import Areas
from bot.core.commits.commit import Commit, Identity
from bot.core.suggest.fit import Fit
from bot.core.suggest.learn import MAX_AREAS, suggest_areas

NUMBERS = count()


def change(*paths, title="Change it", day=0):
    return Commit(f"{next(NUMBERS):040x}", (), Identity("Ada", "ada@example.org"), title, paths, day * 86400)


def changes(times, *paths, **details):
    return [change(*paths, **details) for _ in range(times)]


def weekly(weeks, *paths, start=0, **details):
    return [change(*paths, day=7 * week, **details) for week in range(start, start + weeks)]


def suggested(commits, files=None, codeowners=""):
    files = {path for commit in commits for path in commit.paths} if files is None else files
    return {area.name: area for area in suggest_areas(commits, files, codeowners)}


def test_folders_and_tags_of_one_name_are_one_area():
    commits = [
        *changes(3, "src/RISCV/a.c", "lib/RISCV/b.c", title="[risc-v] Decode"),
        change("tests/riscv/c.c", title="[RISC-V] Test"),
        change("README", title="[RISC-V] Say how", day=14),
    ]
    (area,) = suggested(commits).values()
    assert (area.name, area.prefixes, area.tags) == ("RISCV", ("lib/RISCV", "src/RISCV", "tests/riscv"), ("risc-v",))
    assert (area.commits_per_week, area.fit) == (2.5, Fit(named=5, found=4, both=4))


def test_a_tag_finds_a_folder_of_another_name_and_is_checked_on_later_commits():
    commits = [
        *(change(f"locale/{n}.po", title="i18n: Translate", day=7 * n) for n in range(24)),
        *weekly(24, "net/socket.c", title="net: Connect"),
    ]
    area = suggested(commits)["i18n"]
    assert (area.prefixes, area.fit, area.check) == (("locale",), Fit(24, 24, 24), Fit(6, 6, 6))


def test_the_check_does_not_see_the_commits_that_it_is_checked_on():
    commits = [
        *weekly(18, "locale/de.po", title="i18n: Translate"),
        *weekly(6, "strings/de.po", title="i18n: Translate", start=18),
    ]
    area = suggested(commits)["i18n"]
    assert (area.prefixes, area.check) == (("locale", "strings"), Fit(named=6, found=0, both=0))


def test_a_scattered_back_end_is_one_glob():
    homes = ["draw/draw_metal.c", "sound/metal_out.c", "build/metal.cmake", "io/MetalFiles.c"]
    commits = [commit for path in homes for commit in weekly(5, path, title="[Metal] Port")]
    commits += weekly(30, "draw/draw.c", "sound/out.c", "build/all.cmake", "io/files.c", title="[Core] Change")
    assert suggested(commits)["Metal"].rules == {"globs": ["*metal*"], "tags": ["metal"]}


def test_a_glob_leaves_the_main_folder_a_prefix_so_that_it_follows_a_move():
    files = ["src/metal/draw.c", "ci/metal.sh", "build/metal.cmake", ".github/workflows/test_metal.yml"]
    commits = [commit for path in files for commit in weekly(5, path, title="[Metal] Port")]
    commits += weekly(30, "src/draw.c", "ci/all.sh", "build/all.cmake", ".github/workflows/a.yml", title="[Core] Do")
    assert suggested(commits)["metal"].rules == {"prefixes": ["src/metal"], "globs": ["*metal*"], "tags": ["metal"]}


def test_a_name_that_other_words_hold_is_matched_at_the_start_of_a_name():
    commits = [commit for n in range(6) for commit in weekly(2, f"src/time_{n}.c", title="time: Tick")]
    commits += [commit for n in range(6) for commit in weekly(2, f"src/runtime_{n}.c", title="runtime: Run")]
    assert suggested(commits)["time"].rules == {"globs": ["time*"], "tags": ["time"]}


def test_a_generic_word_is_a_name_where_it_is_a_habit_that_fits():
    commits = [
        *weekly(12, "cmake/find.txt", title="cmake: Find"),
        *weekly(3, "utils/a.c", title="utils: Help"),
        *(change(f"internal/{n}.c", title="internal: Tidy", day=70 * n) for n in range(9)),
        *weekly(90, "internal/audio/a.c", title="audio: Mix"),
    ]
    assert {name: area.prefixes for name, area in suggested(commits).items()} == {
        "cmake": ("cmake",),
        "audio": ("internal/audio",),
    }


def test_a_tag_may_name_a_hidden_folder_or_stand_in_backticks():
    commits = weekly(12, ".github/a.yml", title="github: Run") + weekly(12, "rules/naming/a.rs", title="[`naming`] Do")
    assert {name: area.rules for name, area in suggested(commits).items()} == {
        "github": {"prefixes": [".github"], "tags": ["github"]},
        "naming": {"prefixes": ["rules/naming"], "tags": ["`naming`"]},
    }


def test_of_two_tags_for_the_same_work_the_one_that_names_the_place_names_the_area():
    commits = [*weekly(20, "src/relay/a.c", title="[Nextgen] Do"), *weekly(12, "src/relay/a.c", title="[Relay] Do")]
    assert {name: area.tags for name, area in suggested(commits).items()} == {"relay": ("relay", "nextgen")}


def test_a_word_that_nearly_always_stands_in_one_longer_tag_is_no_area():
    commits = [
        *weekly(20, "sound_mixer/a.c", title="[Sound Mixer] Do"),
        *weekly(3, "paint/a.c", title="[Colour Mixer] Do"),
    ]
    assert [name for name, area in suggested(commits).items() if area.tags] == ["sound_mixer"]


def test_the_last_places_go_to_parts_that_no_area_has_and_keep_their_tags():
    commits = [it for n in range(26) for it in weekly(12, f"part{n}/corner{n}/a.c", title=f"part{n}: Do")]
    commits += [*changes(5, "ledger/a.c"), *changes(3, "part0/mixer/a.c", title="mixer: Tune", day=77)]
    areas = suggested(commits)
    assert (areas["ledger"].origin, areas["mixer"].tags) == ("layout", ("mixer",))


def test_a_playground_is_neither_an_area_nor_its_home():
    commits = [
        *weekly(12, "src/server/reload.ts", "playground/reload/page.ts", title="fix(reload): Mend"),
        *weekly(12, "src/server/serve.ts", title="fix(serve): Mend"),
        *weekly(12, "playground/forms/page.ts", title="test(playground): Try"),
    ]
    rules = {name: (area.prefixes, area.globs) for name, area in suggested(commits).items() if area.tags}
    assert rules == {"reload": (("src/server/reload.ts",), ()), "serve": (("src/server/serve.ts",), ())}


def test_a_namesake_that_the_tag_does_not_mean_is_left_out():
    commits = [*weekly(9, "disk/cache/a.c", title="cache: Evict"), *weekly(9, "dns/cache/a.c", title="dns: Resolve")]
    assert suggested(commits)["cache"].prefixes == ("disk/cache",)


def test_a_tag_that_is_a_path_names_that_place_alone():
    commits = [
        *weekly(4, "server/internal/net/cookies/jar.go", title="server/internal/net/cookies: Bake"),
        change("client/cookies/jar.go"),
    ]
    area = suggested(commits)["server-cookies"]
    assert area.rules == {"prefixes": ["server/internal/net/cookies"], "tags": ["server/internal/net/cookies"]}


def test_a_tag_of_one_campaign_or_of_long_ago_is_left_out():
    commits = [
        *weekly(200, "audio/a.c", title="[audio] Mix"),
        *changes(12, "main.c", title="[tidyup] Rename", day=1390),
        *weekly(12, "main.c", title="[branchwork] Merge"),
    ]
    assert list(suggested(commits)) == ["audio"]


def test_a_habit_that_no_paths_explain_is_an_area_by_its_tag():
    commits = [change(f"file{n}.py", title="perf(speed): Hurry", day=7 * n) for n in range(12)]
    assert suggested(commits)["speed"].rules == {"tags": ["speed"]}


def test_a_team_of_codeowners_is_an_area_that_it_owns():
    ledgers = [f"shop/money/ledger{n}.py" for n in range(9)]
    commits = [commit for path in [*ledgers, "shop/cart.py", "www/a.js"] for commit in changes(3, path)]
    owned = "".join(f"/{path} @org/billing @ada\n" for path in ledgers) + "/www @org/front-end"
    teams = {name: area.rules for name, area in suggested(commits, codeowners=owned).items() if area.origin == "team"}
    assert teams == {"billing": {"owners": ["@org/billing"]}, "front-end": {"owners": ["@org/front-end"]}}


def test_without_tags_a_file_that_titles_mention_is_an_area():
    commits = [*changes(6, "lexer.py", title="Speed the lexer up"), *changes(6, "tree.py")]
    assert {name: area.prefixes for name, area in suggested(commits).items()} == {"lexer": ("lexer.py",)}


def test_the_one_commit_of_a_shallow_clone_shows_no_activity():
    areas = suggested([change(*(f"{part}/{n}.c" for part in ("audio", "video") for n in range(50)))])
    assert {name: area.commits_per_week for name, area in areas.items()} == {"audio": 0, "video": 0}


def test_a_folder_that_is_gone_is_left_out():
    areas = suggested([*changes(9, "old/audio/a.c"), change("audio/a.c")], files=["audio/a.c"])
    assert {name: area.prefixes for name, area in areas.items()} == {"audio": ("audio",)}


def test_generic_names_and_words_of_questions_are_not_used():
    unfit = ["src", "Test", "lib", "status", "Digest", "may", "7d", "v2", "deadbeef", ".github", "vendor/zlib"]
    assert list(suggested([change(f"{folder}/file") for folder in [*unfit, "audio"]])) == ["audio"]


def test_a_quiet_folder_with_a_sign_outranks_busy_ones():
    busy = [commit for n in range(40) for commit in changes(20, f"part{n}/file")]
    quiet = [change("drivers/floppy/a.c"), change("legal/a.txt"), *changes(3, "mixer/a.c", title="mixer: Tune")]
    areas = suggested(busy + quiet, codeowners="/legal @ada")
    assert len(areas) == MAX_AREAS
    assert {"floppy", "legal", "mixer"} <= areas.keys()
    assert [name for name, area in areas.items() if area.has_owners] == ["legal"]


def test_a_wrapper_and_a_layer_of_every_part_are_not_areas():
    parts = {"billing", "cart", "login", "mail", "stock"}
    commits = [commit for part in parts for commit in changes(6, f"src/shop/{part}/models/a.py")]
    assert suggested(commits).keys() == parts


def test_scopes_in_a_flat_repository_name_files_and_types_name_nothing():
    commits = [
        *changes(3, "lexer.py", title="feat(lexer): Read more"),
        *changes(9, "main.py", title="fix: Mend"),
        change("main.py", title="Note: once"),
    ]
    assert {name: area.prefixes for name, area in suggested(commits).items()} == {"lexer": ("lexer.py",)}


def test_figures_count_every_commit_that_the_written_tags_route():
    commits = [
        *weekly(21, "net/socket.c", title="net: Connect"),
        *weekly(2, "net/dns/lookup.c", title="net/dns: Look up", start=19),
        change("README", title="net/dns: Say how", day=140),
    ]
    area = suggested(commits)["net"]
    assert (area.tags, area.fit, area.commits_per_week) == (("net",), Fit(24, 23, 23), 24 / 20)


def test_figures_count_the_tags_that_a_twin_lends():
    commits = [*weekly(15, "locale/de.po", title="locale: Add"), *weekly(15, "locale/de.po", title="i18n: Translate")]
    area = suggested([*commits, *weekly(30, "net/socket.c", title="net: Connect")])["locale"]
    assert (area.tags, area.fit) == (("locale", "i18n"), Fit(30, 30, 30))


def test_a_team_has_just_the_files_that_codeowners_leaves_it():
    commits = [*changes(2, "www/a.css"), *changes(5, "www/a.ts"), *changes(3, "www/free.css"), change("cpp/a.cc")]
    lines = ["* @org/staff", "/www @Org/Web", "/cpp @org/native", "/cpp/a.cc @b/web", "*.ts @org/front"]
    lines.append("/www/free.css")
    areas = suggested(commits, codeowners="\n".join(lines)).values()
    rates = {area.owner: area.commits_per_week for area in areas if area.owner}
    assert rates == {"@org/front": 5, "@Org/Web": 2, "@b/web": 1}


def test_combining_marks_are_part_of_a_name():
    commits = [*changes(3, "हिन्दी/a.c"), *changes(3, "cafe\u0301/a.c"), *changes(3, "İzmir/a.c", title="[İzmir] Add")]
    areas = suggested(commits)
    assert set(areas) == {"हिन्दी", "caf\u00e9", "İzmir"}
    assert areas["İzmir"].fit == Fit(3, 3, 3)


def test_without_history_the_layout_decides():
    assert list(suggested([], files=["audio/codecs/a.c", "video/b.c", "README"])) == ["audio", "video"]
    assert suggested([], files=[]) == {}


PATHS = st.lists(st.text("abAßS-_. *\\\"'[", min_size=1, max_size=4), min_size=1, max_size=3).map("/".join)


@settings(deadline=None, max_examples=60, derandomize=True)
@given(st.lists(st.tuples(PATHS, st.sampled_from(["Change", "[abab] Do", "a/b: Do", "[AB:SS b] Do"])), max_size=12))
def test_the_configuration_takes_every_suggestion_unchanged_and_routes_as_it_says(work):
    commits = [it for folder, title in work for it in weekly(4, f"{folder}/abab{len(title)}.c", title=title)]
    areas = suggested(commits).values()
    tables = [{"name": area.name, **area.rules} for area in areas]
    repo = Repo.model_validate({"name": "any", "areas": tables})
    assert [area.model_dump(exclude_defaults=True) for area in repo.areas] == tables
    assert all(len(area.name.split()) == 1 for area in areas)
    for area, table in zip(areas, repo.areas, strict=True):
        routing = Areas([table.rule("any")])
        found = sum(commit.title != "Change" and any(map(routing.of_path, commit.paths)) for commit in commits)
        assert not area.fit or found >= area.fit.found
