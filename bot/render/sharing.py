"""An answer as a whole channel sees it."""

from dataclasses import replace
from typing import Any

from bot.core.query.typed_question import TypedQuestion
from bot.render import blocks as b
from bot.render.blocks import Json


def share_button(typed: TypedQuestion) -> Json:
    return b.button("Share to channel", "share", typed)


def shared(made: Json, by: str) -> Json:
    """An answer as everyone in the channel sees it."""
    blocks = [block for block in made.get("blocks", ()) if block["type"] != "actions"]
    return made | {"blocks": blocks + b.context(f"Shared by {b.clip(by, 80)}")} if blocks else made


def in_place(made: Json, **fields: Any) -> Json:
    """For a message that is where it belongs already: without Share, and with `fields` in each button's question."""
    blocks = []
    for block in made["blocks"]:
        if block["type"] == "actions":
            kept = (each for each in block["elements"] if b.action_of(each) != "share")
            blocks += b.actions(*(_changed(button, fields) for button in kept))
        else:
            blocks.append(block)
    return made | {"blocks": blocks}


def _changed(button: Json, fields: dict[str, Any]) -> Json:
    if b.action_of(button) != "ask":
        return button
    return button | {"value": replace(TypedQuestion.load(button["value"]), **fields).dump()}


def with_note(made: Json, note: str) -> Json:
    return made | {"blocks": made["blocks"] + b.context(note)} if note else made
