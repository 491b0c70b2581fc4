"""The kinds of value that keys take, each checked and put in one form."""

import difflib
import re
from datetime import time
from typing import Annotated, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from bot.core.areas.rules import check_glob
from bot.core.query.query import owner_name

_CHANNEL_ID = re.compile(r"[CGD][A-Z0-9]{8,}")


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _channel(text: str) -> str:
    """An id as it is; a name as `#name`."""
    if _CHANNEL_ID.fullmatch(text):
        return text
    if not re.fullmatch(r"#?[^\s#@<>,]{1,80}", text):
        raise ValueError(f"{text!r} is neither a channel's name nor its id")
    return "#" + text.removeprefix("#").lower()


def _channel_id(text: str) -> str:
    if text.startswith("#") or not _CHANNEL_ID.fullmatch(text.upper()) or (text.islower() and text.isalpha()):
        raise ValueError(f"{text!r} is not a channel's id, such as 'C0123456789'; a name can pass to another channel")
    return text.upper()


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*", value.lower())):
        raise ValueError(f"{value!r} is not a duration like '30s', '5m' or '1h'")
    return float(found[1]) * {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]]


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


def _prefix(text: str) -> str:
    if "*" in text or "?" in text:
        raise ValueError(f"{text!r} has a wildcard; move it to globs")
    return "/".join(part for part in text.replace("\\", "/").split("/") if part not in ("", "."))


def _owner(text: str) -> str:
    if not re.fullmatch(r"[^\s,]*[^\s,@]", text):
        raise ValueError(f"{text!r} is not one owner, such as '@org/team', '@user' or an address")
    return owner_name(text)


def _branch_pattern(text: str) -> str:
    if not (pattern := text.removeprefix("!").strip()):
        raise ValueError("'!' needs a branch's name or a pattern after it")
    return "!" + pattern if text.startswith("!") else pattern


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        close = difflib.get_close_matches(name.lower(), zones, 1)
        raise ValueError(f"unknown time zone {name!r}; did you mean {zones[close[0]] if close else 'UTC'!r}?")
    return zones[name.lower()]


def _no_credentials(location: str) -> str:
    parts = urlsplit(location)
    if parts.password or (parts.username and parts.scheme in ("http", "https")):
        raise ValueError("the URL holds credentials; put the token in a variable and name that in token_env")
    return location


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>|]{1,300}", url, re.IGNORECASE):
        raise ValueError("expected an http or https URL")
    return _no_credentials(url).rstrip("/")


def _listen(text: str) -> str:
    port = text.rpartition(":")[2]
    if ":" not in text or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{text!r} is not an address like '127.0.0.1:3000'")
    return text


def _database(url: str) -> str:
    if not re.match(r"sqlite:///[^:]|postgres(ql)?(\+psycopg)?://", url):
        raise ValueError("expected sqlite:///FILE or postgresql://USER@HOST/NAME")
    return url


def _clock(value: object) -> object:
    return "0" + value.strip() if isinstance(value, str) and re.match(r"\s*\d:", value) else value


def _local(clock: time) -> time:
    if clock.tzinfo:
        raise ValueError("leave out the offset, and set timezone instead")
    return clock.replace(microsecond=0)


def _one_word(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError(f"{name!r} must be one word of letters, digits, '.', '_' or '-'")
    return name


_Item = TypeVar("_Item")
# A list, which may be written as its only item.
Some = Annotated[list[_Item], BeforeValidator(_listed)]
AnyCase = Annotated[_Item, BeforeValidator(_lower)]
Word = Annotated[str, Field(min_length=1, max_length=300)]
Name = Annotated[str, Field(min_length=1, max_length=64)]
Words = Some[Word]
Channel = Annotated[str, AfterValidator(_channel)]
Globs = Some[Annotated[Word, AfterValidator(check_glob)]]
Branches = Some[Annotated[Word, AfterValidator(_branch_pattern)]]
Regex = Annotated[Word, AfterValidator(_regex)]
Duration = Annotated[float, BeforeValidator(_seconds), Field(ge=0.05, le=366 * 86400)]
Url = Annotated[str, AfterValidator(_web_address)]
ChannelId = Annotated[str, AfterValidator(_channel_id)]
Prefix = Annotated[Word, AfterValidator(_prefix)]
Owner = Annotated[Word, AfterValidator(_owner)]
OneWord = Annotated[str, AfterValidator(_one_word)]
Location = Annotated[str, Field(min_length=1), AfterValidator(_no_credentials)]
Clock = Annotated[time, BeforeValidator(_clock), AfterValidator(_local)]
Database = Annotated[str, AfterValidator(_database)]
Listen = Annotated[str, AfterValidator(_listen)]
Zone = Annotated[str, AfterValidator(_zone)]
