"""Shortens the bot's leases, polls and pauses. As a script, this is `commitcast` with them shortened."""

import sys
from importlib import import_module

FACTOR = 5

# Each is shortened in whichever module has it. Time limits are not here, since a busy machine would run into them.
_WAITS = (
    "LEASE_SECONDS", "POST_INTERVAL_SECONDS", "SECOND_LOOK_SECONDS", "FIRST_RETRY_SECONDS", "SETTLING_SECONDS",
    "LOOK_FOR_LEFTOVERS_SECONDS", "_LOOK_EVERY_SECONDS", "_INBOX_SECONDS", "MINUTE_SECONDS",
)  # fmt: skip


def waits():
    """Each with its module, its name and its shorter value. Call it before they are set."""
    import_module("handlers.cli.serving")
    import_module("handlers.preview.fake_slack.web_api")
    modules = [module for name, module in sys.modules.items() if name.startswith(("bot.", "handlers."))]
    found = [(each, name, vars(each)[name] / FACTOR) for each in modules for name in _WAITS if name in vars(each)]
    missing = set(_WAITS) - {name for _, name, _ in found}
    assert not missing, f"the bot no longer has {missing}; take it out of {__file__}"
    return found


if __name__ == "__main__":
    import gc

    from handlers.cli import main

    gc.set_threshold(1_000_000)  # as `main` does before its own imports
    for wait in waits():
        setattr(*wait)
    main()
