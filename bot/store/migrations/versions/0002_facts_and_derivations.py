"""Keeps facts apart from what is derived from them. Each group of tables has a step of its own."""

import pkgutil
from importlib import import_module

from bot.store.migrations import steps_0002

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for step in pkgutil.iter_modules(steps_0002.__path__):
        import_module(f"{steps_0002.__name__}.{step.name}").upgrade()
