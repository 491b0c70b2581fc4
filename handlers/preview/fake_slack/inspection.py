"""Judges what the bot sends. Each of its mistakes is recorded, so that a fallback in the bot cannot hide one."""

import json
import re
from dataclasses import dataclass
from typing import NoReturn

from handlers.preview.fake_slack.block_kit import block_problems
from handlers.preview.fake_slack.model import Json, Refusal
from handlers.preview.fake_slack.pings import pings
from handlers.preview.fake_slack.state import State

# Slack publishes no limit on a whole message; refusals are reported from a little above this.
_MESSAGE_CHARACTERS = 12_000
_VIEW_BYTES = 250_000
_CHARTS_PER_MESSAGE = 2


@dataclass(frozen=True)
class Inspection:
    """The checks of one call, named by the way in which it came."""

    state: State
    way_in: str

    def message(self, body: Json, *, public: bool, longest_text: int = 40_000) -> None:
        text, blocks = body.get("text") or "", body.get("blocks") or []
        if not isinstance(text, str):
            self.refuse("invalid_arguments", "text must be a string")
        if not (text or blocks):
            self.refuse("no_text", "neither text nor blocks")
        if len(text) > longest_text:
            self.refuse("msg_too_long", f"text of {len(text)} characters is over {longest_text}")
        self._blocks(blocks, most=50)
        if _count(blocks, "data_visualization") > _CHARTS_PER_MESSAGE:
            self.refuse("invalid_blocks", f"more than {_CHARTS_PER_MESSAGE} charts")
        if (size := len(_serialized(blocks))) > _MESSAGE_CHARACTERS:
            self.refuse("msg_blocks_too_long", f"blocks of {size} characters are over {_MESSAGE_CHARACTERS}")
        self._pings(body, public=public)

    def home(self, view: object) -> None:
        if not isinstance(view, dict) or view.get("type") != "home":
            self.refuse("invalid_arguments", "the view's type must be home")
        self._blocks(view.get("blocks"), most=100)
        if (size := len(_serialized(view).encode(errors="replace"))) > _VIEW_BYTES:
            self.refuse("view_too_large", f"{size} bytes are over {_VIEW_BYTES}")
        self._pings(view, public=False)

    def unfurl(self, unfurl: object) -> None:
        if not isinstance(unfurl, dict):
            self.refuse("invalid_unfurls_format", "each unfurl must be an object")
        self.message(unfurl, public=True)
        if _count(unfurl.get("blocks") or [], "rich_text"):
            self.refuse("invalid_blocks", "an unfurl cannot hold rich_text")

    def metadata(self, metadata: object) -> Json | None:
        """What Slack keeps of it: bad metadata is dropped, and the message posted all the same."""
        match metadata:
            case None:
                return None
            case {"event_type": str(kind), "event_payload": dict(payload)} if re.fullmatch(r"[\w-]+", kind, re.ASCII):
                return {"event_type": kind, "event_payload": payload}
        self.record(f"invalid_metadata_schema: {metadata!r:.200}")
        return None

    def record(self, mistake: str) -> None:
        self.state.violations.append(f"{self.way_in}: {mistake}")

    def refuse(self, error: str, *problems: str) -> NoReturn:
        self.record(f"{error}: {'; '.join(problems)}")
        raise Refusal(error, errors=list(problems))

    def _blocks(self, blocks: object, most: int) -> None:
        if not isinstance(blocks, list):
            self.refuse("invalid_blocks_format", "blocks must be a list")
        if problems := block_problems(blocks, most):
            self.refuse("invalid_blocks", *problems)
        if self.state.refuse_charts and _count(blocks, "data_visualization"):
            raise Refusal("invalid_blocks", errors=["unsupported type: data_visualization [json-pointer:/blocks]"])

    def _pings(self, body: Json, *, public: bool) -> None:
        if found := pings(body, public=public):
            self.record(f"would ping {', '.join(found)}")


def _count(blocks: list[Json], kind: str) -> int:
    return sum(block["type"] == kind for block in blocks)


def _serialized(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
