"""The shapes and limits of the blocks that commitcast uses. Any other block is refused, so that none goes unchecked."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from handlers.preview.fake_slack.model import Json

# Given a value and its JSON pointer, yields what is wrong with it.
_Rule = Callable[[object, str], Iterator[str]]


def block_problems(blocks: object, most: int) -> list[str]:
    return list(_list(_BLOCK, most, least=0)(blocks, "/blocks"))


def _problem(what: str, pointer: str) -> str:
    return f"{what} [json-pointer:{pointer}]"


def _holds(test: Callable[[object], bool], expected: str) -> _Rule:
    def rule(value: object, pointer: str) -> Iterator[str]:
        if not test(value):
            yield _problem(f"must be {expected}", pointer)

    return rule


def _string(most: int = 40_000) -> _Rule:
    return _holds(lambda value: isinstance(value, str) and 0 < len(value) <= most, f"1 to {most} characters")


def _among(*choices: object) -> _Rule:
    return _holds(lambda value: value in choices, f"one of {choices}")


def _list(item: _Rule, most: int = 10_000, *, least: int = 1, distinct: str | None = None) -> _Rule:
    def rule(value: object, pointer: str) -> Iterator[str]:
        if not isinstance(value, list) or not least <= len(value) <= most:
            yield _problem(f"must be a list of {least} to {most} items", pointer)
            return
        for index, each in enumerate(value):
            yield from item(each, f"{pointer}/{index}")
        keys = Counter(str(each[distinct]) for each in value if isinstance(each, dict) and distinct in each)
        yield from (_problem(f"{distinct} {key!r} is repeated", pointer) for key, uses in keys.items() if uses > 1)

    return rule


def _object(
    required: Mapping[str, _Rule],
    optional: Mapping[str, _Rule] | None = None,
    whole: Callable[[Json], str | None] | None = None,
) -> _Rule:
    """`whole` sees the object only once each of its fields is sound."""
    fields = {**required, **(optional or {})}

    def rule(value: object, pointer: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield _problem("must be an object", pointer)
            return
        found = [_problem(f"missing required field: {key}", pointer) for key in required if key not in value]
        for key, each in value.items():
            if key in fields:
                found += fields[key](each, f"{pointer}/{key}")
            else:
                found.append(_problem(f"invalid additional property: {key}", pointer))
        yield from found
        if whole and not found and (wrong := whole(value)):
            yield _problem(wrong, pointer)

    return rule


def _by_type(**kinds: _Rule) -> _Rule:
    def rule(value: object, pointer: str) -> Iterator[str]:
        if isinstance(value, dict) and str(value.get("type")) in kinds:
            yield from kinds[value["type"]]({key: each for key, each in value.items() if key != "type"}, pointer)
        else:
            yield _problem(f"must be an object whose type is one of {', '.join(kinds)}", pointer)

    return rule


_FLAG = _holds(lambda value: isinstance(value, bool), "true or false")
_NUMBER = _holds(lambda value: type(value) in (int, float), "a number")
_ID = _string(255)
_URL = _string(3000)


def _plain(most: int) -> _Rule:
    return _by_type(plain_text=_object({"text": _string(most)}, {"emoji": _FLAG}))


def _text(most: int) -> _Rule:
    text = {"text": _string(most)}
    return _by_type(plain_text=_object(text, {"emoji": _FLAG}), mrkdwn=_object(text, {"verbatim": _FLAG}))


_BUTTON = _by_type(button=_object({"text": _plain(75)}, {"action_id": _ID, "value": _string(2000)}))

_STYLE = {"style": _object({}, dict.fromkeys(["bold", "italic", "strike", "code"], _FLAG))}
_WORDS = _by_type(text=_object({"text": _string()}, _STYLE), link=_object({"url": _URL, "text": _string()}, _STYLE))
_INLINE = _object({"elements": _list(_WORDS)})
_RICH_PART = _by_type(
    rich_text_section=_INLINE,
    rich_text_quote=_INLINE,
    rich_text_preformatted=_INLINE,
    rich_text_list=_object(
        {"style": _among("bullet", "ordered"), "elements": _list(_by_type(rich_text_section=_INLINE))},
        {"offset": _NUMBER},
    ),
)


def _uneven_series(chart: Json) -> str | None:
    categories = chart["axis_config"]["categories"]
    if len(set(categories)) < len(categories):
        return "categories must differ"
    if any(sorted(point["label"] for point in series["data"]) != sorted(categories) for series in chart["series"]):
        return "each series must have one point for each category"
    return None


_POINTS = _list(_object({"label": _string(20), "value": _NUMBER}), 20)
_BARS = _object(
    {
        "series": _list(_object({"name": _string(20), "data": _POINTS}), 12, distinct="name"),
        "axis_config": _object({"categories": _list(_string(20), 20)}),
    },
    whole=_uneven_series,
)

_BLOCK = _by_type(
    section=_object({"text": _text(3000)}),
    header=_object({"text": _plain(150)}),
    divider=_object({}),
    context=_object({"elements": _list(_text(3000), 10)}),
    actions=_object({"elements": _list(_BUTTON, 25, distinct="action_id")}),
    rich_text=_object({"elements": _list(_RICH_PART)}),
    data_visualization=_object({"title": _string(50), "chart": _by_type(bar=_BARS)}),
)
