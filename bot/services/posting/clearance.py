"""Which repositories a channel may hear of."""

from collections.abc import Collection

from bot.services.context import Context


def repos_open_to(context: Context, addresses: Collection[str]) -> frozenset[str]:
    """Those that a channel may see even if it is shared: public ones, and those whose configuration names it."""
    naming = (name for name, repo in context.repos.items() if not set(repo.channels()).isdisjoint(addresses))
    return context.public_repos.union(naming)
