"""Which words of a line are names, and which may be secrets. All keys here are made up."""

import base64
import random
import string
import uuid

import pytest

from bot.core.code.names import NamePattern, all_tokens, as_typed, names_of, without_secrets
from bot.core.code.pages import pack_posting, pages_of


def names(text):
    return [name.decode() for token in all_tokens(without_secrets(text.encode())) for name in names_of(token)]


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("run --tile-size=4 -O2 x", ["run", "tile-size", "O2"]),
        ("rows->count = row_count-1; // 0x1f", ["rows", "count", "row_count-1", "row_count"]),
        ("Vec<FilePerms>::new()\r", ["Vec", "FilePerms", "new"]),
        ('db_password = "correct-horse"', ["db_password"]),
        ("PASSWORD=hunter2", ["PASSWORD"]),
        ('SECRET_KEY = b"correct-horse"', ["SECRET_KEY"]),
        ('const PASSWORD: &str = "correct-horse";', ["const", "PASSWORD", "str"]),
        ('env["DB_PASSWORD"] = "correct-horse"', ["env", "DB_PASSWORD"]),
        ("'password' => 'correct-horse',", ["password"]),
        ("api_key: hunter2 # ours", ["api_key", "ours"]),
        ("token = hunter2\r", ["token"]),
        ("password: String", ["password", "String"]),
        (r'puts("\n\t--tile-size");', ["puts", "t--tile-size", "tile-size"]),
        ("https://ada:swordfish@example.org", ["https", "example", "org"]),
        ("let token = next_token(lexer);", ["let", "token", "next_token", "lexer"]),
    ],
)
def test_the_names_of_a_line(line, found):
    assert names(line) == found


@pytest.mark.parametrize(
    "name",
    [
        "MFMA_F32_16x16x16_F16", "i16x8_extadd_pairwise_i8x16_u", "ConvertConv2DToImg2ColPass", "Float8E4M3FNUZType",
        "BatchMmt4DOpConverter", "sk-learn-compatible-mode", "vkCmdBindPipeline2KHR", "X86ISelDAGToDAG",
    ],
)  # fmt: skip
def test_a_name_with_digits_is_kept(name):
    assert name in names(name)


def test_hardly_any_random_key_is_kept():
    rng, alphabets = random.Random(0), [string.ascii_letters + string.digits, "0123456789abcdef"]
    keys = ["".join(rng.choices(rng.choice(alphabets), k=rng.randint(24, 48))) for _ in range(1000)]
    keys += [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(300)]
    keys += [base64.urlsafe_b64encode(rng.randbytes(30)).decode() for _ in range(300)]
    keys += ["".join(rng.choices(string.ascii_lowercase + string.digits, k=32)) for _ in range(300)]
    kept = [key for key in keys if any(key.strip("-") in name for name in names(f"key_{key}"))]
    assert len(kept) <= len(keys) // 50, kept


@pytest.mark.parametrize(
    ("text", "name"),
    [("--tile-size=4", "tile-size"), ("io::Reader::read_all()", "read_all"), ("--rocm-*", "rocm-*"), ("größe", None)],
)
def test_a_name_as_typed(text, name):
    assert as_typed(text) == name


@pytest.mark.parametrize("seed", range(5))
def test_a_pattern_finds_its_names_on_the_pages_of_its_range(seed):
    rng = random.Random(seed)
    known = sorted({"".join(rng.choices("aAb_-", k=rng.randint(2, 7))).encode() for _ in range(900)})
    pages = list(pages_of({name: bytearray(pack_posting(place, -place)) for place, name in enumerate(known)}))
    for _ in range(40):
        pattern = NamePattern("".join(rng.choices("ab_*", k=rng.randint(1, 4))))
        last = min((key for key, _ in pages if key >= pattern.high), default="~")
        found = [each for key, page in pages if pattern.low <= key <= last for each in page.having(pattern.matches)]
        expected = [(name, [place, -place]) for place, name in enumerate(known) if pattern.matches(name)]
        assert sorted((name, list(postings)) for name, postings in found) == expected
