"""Each command's arguments and help."""

import signal
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators


def _version() -> str:
    from importlib.metadata import version

    return version("commitcast")


app = App(
    name="commitcast",
    version=_version,
    help="Posts each commit to the Slack channels of the areas that it touches, and answers /commits.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
)

ConfigFile = Annotated[
    Path | None, Parameter(help="The configuration. Default: $COMMITCAST_CONFIG, or commitcast.toml.")
]
Source = Annotated[str | None, Parameter(help="A git URL, the path of a repository, or a folder of records.")]


@app.command
def serve(*, config: ConfigFile = None) -> None:
    """Run the bot. SIGHUP reloads the configuration."""
    # It would end the process during the imports, when the configuration has yet to be read anyway.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    from handlers.cli import serving

    serving.serve(config)


@app.command
def preview(
    source: Source = None,
    /,
    *,
    config: ConfigFile = None,
    port: Annotated[
        int | None, Parameter(help="Default: 3001, or a free one.", validator=validators.Number(gte=0, lte=65535))
    ] = None,
    replay: Annotated[
        int, Parameter(help="How many landings each channel shows.", validator=validators.Number(gte=0))
    ] = 30,
) -> None:
    """Run the real bot with a local page in place of Slack. No account is needed."""
    from handlers.cli import serving

    serving.preview(source, config, port, replay)


@app.command
def sync(*, config: ConfigFile = None) -> int:
    """Read every git and Gitiles source once."""
    from handlers.cli import feeding

    return feeding.sync_all(config)


@app.command
def ingest(
    *paths: Annotated[
        str, Parameter(help="Files, folders, or - for standard input.", allow_leading_hyphen=True, required=True)
    ],
    repo: Annotated[str | None, Parameter(help="Needed when there are several.")] = None,
    history: Annotated[bool, Parameter(help="Announce nothing.")] = False,
    config: ConfigFile = None,
) -> None:
    """Store Gitiles JSON records: all of them, or if one is bad, none."""
    from handlers.cli import feeding

    feeding.ingest_paths(config, paths, repo, announce=not history)


@app.command
def query(
    *text: Annotated[str, Parameter(help="What you would type after /commits; 'help' lists the language.")],
    now: Annotated[str | None, Parameter(help="Answer as of this ISO 8601 time.")] = None,
    limit: Annotated[
        int | None,
        Parameter(help="How many commits or people to show: 20, or 5 suspects.", validator=validators.Number(gte=0)),
    ] = None,
    json: Annotated[bool, Parameter(help="Print JSON.")] = False,
    markdown: Annotated[bool, Parameter(help="Print release notes as Markdown.")] = False,
    config: ConfigFile = None,
) -> None:
    """Ask about the history."""
    from handlers.cli import asking

    asking.query(config, text, now, limit, json, markdown)


@app.command
def status(*, config: ConfigFile = None) -> None:
    """Show how far each source lags, what is waiting for Slack, and why."""
    from handlers.cli import asking

    asking.query(config, ["status"])


@app.command
def retry(*, config: ConfigFile = None) -> None:
    """Send stuck messages again now."""
    from handlers.cli import queues

    queues.retry(config)


@app.command
def drop(
    repo: Annotated[str, Parameter(help="One that the configuration no longer has.")], /, *, config: ConfigFile = None
) -> None:
    """Give up the messages that still wait for a removed repository."""
    from handlers.cli import queues

    queues.drop(config, repo)


@app.command
def diff(
    new: Annotated[Path, Parameter(help="The configuration that would take the place of the present one.")],
    /,
    *,
    config: ConfigFile = None,
    limit: Annotated[
        int, Parameter(help="How many commits to show of each gain and loss.", validator=validators.Number(gte=0))
    ] = 10,
) -> None:
    """Show what each channel would have gained and lost over the last 90 days. It changes nothing."""
    from handlers.cli import comparing

    comparing.diff(config, new, limit)


@app.command
def backup(
    file: Annotated[Path, Parameter(help="Where to write it. An earlier backup there is replaced.")],
    /,
    *,
    config: ConfigFile = None,
) -> None:
    """Save everything that cannot be read again in one file. The bot may be running."""
    from handlers.cli import saving

    saving.back_up(config, file)


@app.command
def restore(
    file: Annotated[Path, Parameter(help="What `commitcast backup` wrote.")],
    /,
    *,
    replace: Annotated[bool, Parameter(help="Overwrite a database that is not empty.")] = False,
    config: ConfigFile = None,
) -> None:
    """Load a backup into the configured database, SQLite or PostgreSQL."""
    from handlers.cli import saving

    saving.restore(config, file, replace)


@app.command
def init(
    source: Source = None,
    /,
    *,
    public_url: Annotated[str | None, Parameter(help="Where Slack can reach the bot. Default: Socket Mode.")] = None,
    add: Annotated[bool, Parameter(help="Append the repository to an existing configuration.")] = False,
    unfurl: Annotated[bool, Parameter(help="Unfurl links on a shared host such as github.com too.")] = False,
    config: ConfigFile = None,
) -> None:
    """Write a configuration with suggested areas, and the Slack app manifest."""
    from handlers.cli import setting_up

    setting_up.init(source, config, public_url, add=add, unfurl=unfurl)


@app.command
def doctor(
    *,
    live: Annotated[
        str | None, Parameter(help="A channel in which to post, edit, read back and delete made-up messages.")
    ] = None,
    config: ConfigFile = None,
) -> int:
    """Check the configuration, tokens, scopes, channels, sources and database."""
    from handlers.cli import doctoring

    return doctoring.doctor(config, live)
