"""An answer as a whole channel sees it."""

from dataclasses import replace
from typing import Any

from bot.core.language.typed_question import TypedQuestion
from bot.render import blocks as b
from bot.render.blocks import Json


def in_place(made: Json, **fields: Any) -> Json:
    """For a message that is where it belongs already: without Share, and with `fields` in each button's question."""
    blocks = []
    for block in made["blocks"]:
        if block["type"] == "actions":
            kept = (each for each in block["elements"] if not each["action_id"].startswith("share:"))
            blocks += b.actions(*(_changed(button, fields) for button in kept))
        else:
            blocks.append(block)
    return made | {"blocks": blocks}


def _changed(button: Json, fields: dict[str, Any]) -> Json:
    action, value = button["action_id"].partition(":")[0], button["value"]
    if action == "ask":
        value = replace(TypedQuestion.load(value), **fields).dump()
    return button | {"action_id": action, "value": value}


def with_note(made: Json, note: str) -> Json:
    return made | {"blocks": made["blocks"] + b.context(note)}
