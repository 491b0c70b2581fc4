import pytest

from bot.core.code.names import tokens
from bot.core.code.patches import FileDiff, Hunk
from bot.core.code.renames import renames


@pytest.mark.parametrize(
    ("removed", "added", "expected"),
    [
        ("int dry_ink_now();", "int dry_ink_later();", {"dry_ink_now": "dry_ink_later"}),
        ("colour = 1", "color = 1", {"colour": "color"}),
        ("a(wet_ink)\nb(wet_ink)\nc(wet_ink)", "a(Dye)\nb(Dye)\nc(Dye)", {"wet_ink": "Dye"}),
        ("int ink_well_depth;", "long a;\nlong ink_well_max_depth(b);", {"ink_well_depth": "ink_well_max_depth"}),
        ('static opt ink_dry_at("ink-dry-at");', 'static opt ink_set_at("ink-set-at");',
         {"ink_dry_at": "ink_set_at", "ink-dry-at": "ink-set-at"}),
        # One line in the same place is no evidence, and nor is one of two that are as like it.
        ("int wet_ink;", "int paper_size;", {}),
        ("flag(ink_log_file)", "flag(ink_log_count)\nflag(ink_log_output, a)", {}),
        ("ink_well_a\nink_well_b", "x ink_well", {}),
        # It was in the code already, as a neighbour.
        ("case INK_CODE_POLL:", "case INK_CODE_KEPT:", {}),
    ],
)  # fmt: skip
def test_what_replaced_a_name(removed, added, expected):
    old, new = (b"\n" + text.encode() for text in (removed, added))
    hunk = Hunk(1, old.count(b"\n"), 1, new.count(b"\n"), b"", old, new)
    before, after = ({*tokens(text), b"INK_CODE_KEPT", b"int"} for text in (old, new))
    found = renames([FileDiff("a.c", "a.c", [hunk], ("1", "2"))], before - after, after - before)
    assert {name.decode(): now.decode() for name, now in found.items()} == expected
