"""A commit's body as a person would want to read it: no trailers, and no Markdown marks."""

import html
import re

_TRAILER = re.compile(
    r"(?:[a-z][a-z-]{0,40}-(?:by|id|revid|url|position|queue|review|submit)"
    r"|[a-z-]{2,40}(?:ed|s|reply|up)-(?:on|to)|ci-[a-z-]+|skip-ci|cc"
    r"|bug(?!:(?: \S+){6})|change-id"
    r"|differential revision|pull[- ]request(?: resolved)?|part-of|reviewed by|reviewers|subscribers|cq-[a-z-]+"
    r"|no-(?:try|presubmit|tree-checks)|benchmark-extra|runner-env)\s*:"
    r"|(?-i:(?:BUG|R|TBR|TEST|TESTED|CQ_\w+|[A-Z]+_[A-Z_]+_(?:REVIEW|ID))=|(?:Test|Flag|Changelog|Relnote): )"
    r"|(?:link|closes): *\S+$|fixes: [0-9a-f]{7,64} \(|[-=_*]{3,}\s*$|\(cherry picked from commit \w+\)"
    r"|see merge request \S+$"
    r"|(?:fixes|closes|resolves|refs?|issue):? +(?:\S*#\d+|https?://\S+)\.?$|\W*generated with \[?claude",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{1,6} |(?:summary|description|context|overview|motivation):?$", re.IGNORECASE)
_CODE_BLOCK = re.compile(r"^ {0,4}(```|~~~)[^`~\n]*\n(?P<code>.*?)(?:^ {0,4}\1|\Z)", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"^<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_LIST_ITEM = re.compile(r"(?:[-*•]|\d+[.)]) ")
# Most bodies are not Markdown, so only marks that code and plain prose do not have are taken out.
_MARKS = [
    (re.compile(pattern), kept)
    for pattern, kept in (
        (r"!\[[^\[\]]{0,200}\]\([^()\s]{1,2000}\)|<img [^<>]{1,2000}>", ""),
        (r"(?<![\w\]])\[((?:[^\[\]]|\[[^\[\]]{0,80}\]){1,300})\]\((?:https?://|[#./])(?:[^()\s]"
         r"|\(\w*\)){0,2000}\)", r"\1"),
        (r"(?<![^\s(])\[([^\W\d][\w ]{2,80})\]\[[0-9]{1,2}\](?![^\s.,:;)])", r"\1"),
        (r"<(https?://[^<>\s]{1,2000})>", r"\1"),
        (r"(?<![\w>:])<(b|i|em|strong|code|kbd|sub|sup|a)(?: [^<>]{1,2000})?>([^<>]{0,300})</\1>", r"\2"),
        (r"</?(?:details|summary|blockquote)>|</(?:p|ul|li|h[1-6])>|(?<![\w>:])<(?:p|ul|li|h[1-6])>|<br ?/?>", " "),
        (r"(?<![\w*/(])(\*\*|~~)(?=[^\s*/,)])([^*~\n]{1,300})(?<=[^\s/(])\1(?![\w*/])", r"\2"),
        (r"(?<![^\s(])\*([^\W\d][\w ,'-]{0,80})(?<=\w)\*(?![^\s.,:;)!?])", r"\1"),
        (r"(?m)^[-*] \[[ xX]\] ", "- "),
        (r"\\([_*#<>\[\]])(?=\w)", r"\1"),
    )
]  # fmt: skip
_CODE_SPAN = re.compile(r"`[^`\n]+`")
_NO_PROSE = re.compile(r"\|.*\|$|\[[^\[\]]{1,40}\]: \S+$|> ?\[![A-Z]+\]$|\*\*[^*]{1,40}\*\*:?$")


def paragraphs(body: str) -> list[str]:
    """The prose of a body, unwrapped, without trailers wherever they stand. A code block becomes a code span."""
    found: list[list[str]] = [[]]
    in_trailer = False
    text = with_code_as_spans(body[:20_000])
    for raw in _COMMENT.sub("", text).splitlines():
        line = raw.strip()
        in_trailer = bool(_TRAILER.match(line) or (in_trailer and line and raw[0].isspace()))
        if line and not (in_trailer or _HEADING.match(line) or _NO_PROSE.match(line)):
            found[-1].append(("\n" if _LIST_ITEM.match(line) else " ") + line.removeprefix("> "))
        elif found[-1] and (not line or _HEADING.match(line)):
            found.append([])
    return [words for lines in found if (words := without_marks("".join(lines).strip()))]


def with_code_as_spans(body: str) -> str:
    return _CODE_BLOCK.sub(_as_span, body)


def _as_span(block: re.Match[str]) -> str:
    return f"\n\n`{' '.join(block['code'].replace('`', '').split()) or '…'}`\n\n"


def without_marks(words: str) -> str:
    """Code spans stay as they are."""
    if not re.search(r"[\[<*~\\&]", words):
        return words
    spans = _CODE_SPAN.findall(words := words.replace("\0", " "))
    numbers = iter(range(len(spans)))
    words = _CODE_SPAN.sub(lambda _: f"\0{next(numbers)}\0", words)
    for pattern, kept in _MARKS:
        words = pattern.sub(kept, words)
    words = re.sub(r"&(?:amp|lt|gt|quot|nbsp|#39);", lambda found: html.unescape(found[0]), re.sub(" {2,}", " ", words))
    return re.sub("\0([0-9]+)\0", lambda found: spans[int(found[1])], words).strip()
