"""Keeps what channels are owed, and derivations by repository. Each group of tables has a step of its own."""

import pkgutil
from importlib import import_module

from bot.store.migrations import steps_0003

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for step in pkgutil.iter_modules(steps_0003.__path__):
        import_module(f"{steps_0003.__name__}.{step.name}").upgrade()
