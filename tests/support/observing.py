"""What an operator or a channel's member can see of a running bot, and ways to trip it up."""

from collections import deque

from bot.services.history.scope import Scope
from bot.services.posting.status import current_status
from bot.store.facts import repos
from tests.support.bot import shas_in, until


def short(*commits):
    """The short SHAs of records, or of whole SHAs."""
    return [(commit if isinstance(commit, str) else commit["commit"])[:7] for commit in commits]


def heard(workspace, channel):
    return shas_in(workspace.posts(channel))


def status(context):
    with context.reading() as history:
        return current_status(Scope(context, history), in_full=True)


async def stuck(context, code):
    """Waits until the status blames this error of Slack's, and gives the channel's row."""
    return await until(lambda: next((row for row in status(context).channels if code in (row.problem or "")), None))


def refuse(workspace, method, *errors):
    """The next calls of a Web API method get these errors. Gives those that are left."""
    workspace.refusals[method] = deque(errors)
    return workspace.refusals[method]


async def has_read(bot, tip, branch="main", repo="quill"):
    """Waits until the bot knows that the branch is at this SHA."""

    def is_there():
        with bot.context.database.read() as connection:
            ref = repos.load_refs(connection, repo, "branch").get(branch)
        return ref and ref.sha == tip

    await until(is_there)
