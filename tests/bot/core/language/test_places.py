import pytest

from bot.core.language.faults.places import closest, places_in


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("../../lib/ink.c:66:22: error: no", ["lib/ink.c:66"]),
        (r"D:\ci\lib\ink.c(652,28): warning C4244", ["ci/lib/ink.c:652"]),
        ('  File "/ci/quill/ink.py", line 88, in dry', ["ci/quill/ink.py:88"]),
        ("died at tools/ink.pl line 7.", ["tools/ink.pl:7"]),
        ("panicked at src/ink.rs:9:5, from ./nib.rs.", ["src/ink.rs:9", "nib.rs"]),
        ("at quill.Ink.dry(Ink.java:31)", ["Ink.java:31"]),
        ("src/ink.go#L12", ["src/ink.go:12"]),
        ("ink.dry(page) took 1.5 s in v1.2.3", []),
    ],
)
def test_places_are_read_as_tools_write_them(text, places):
    assert list(map(str, places_in(text))) == places
    assert places_in(" ".join(places)) == places_in(text)


@pytest.mark.parametrize(
    ("reported", "meant"),
    [
        ("ci/build/shop/billing/utils.c", ["shop/billing/utils.c"]),
        ("ci/old/shop/billing/utils.c", ["old/shop/billing/utils.c"]),
        ("Billing/Utils.c", ["old/shop/billing/utils.c", "shop/billing/utils.c"]),
        ("utils.c", ["old/shop/billing/utils.c", "shop/billing/utils.c", "shop/search/utils.c"]),
        ("usr/src/zlib/utils.c", []),
        ("ci/build/main.c", ["main.c"]),
    ],
)
def test_a_path_is_the_file_that_shares_its_longest_end(reported, meant):
    paths = ["shop/billing/utils.c", "old/shop/billing/utils.c", "shop/search/utils.c", "main.c", "tools/main.c"]
    assert closest(reported, paths) == meant
