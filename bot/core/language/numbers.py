"""Small numbers, in digits or in words."""

_UP_TO_TWENTY = """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
    nineteen twenty
"""
_NAMES = {name: number for number, name in enumerate(_UP_TO_TWENTY.split(), 1)} | {
    "dozen": 12, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "hundred": 100,
}  # fmt: skip


def number_of(word: str) -> int | None:
    return int(word) if word.isascii() and word.isdecimal() else _NAMES.get(word)
