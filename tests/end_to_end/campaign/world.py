"""Everything that one seed has: repositories, teams, Slack, the replicas and the model."""

import asyncio
import random
import time
from contextlib import suppress
from datetime import UTC, datetime

from bot.core.errors import StoreError
from bot.core.query.schedule import WEEKDAYS
from bot.store.delivery import outbox
from bot.store.facts import commits, repos
from tests.end_to_end.campaign.fleet import PATIENCE_SECONDS, Configuration, Fleet
from tests.end_to_end.campaign.model import Model
from tests.end_to_end.campaign.slack import CampaignWorkspace
from tests.end_to_end.campaign.sources import GitSource, InboxSource, RecordSource

HOUR, DAY = 3600, 86400
_CADENCES = (("daily",), ("daily",), ("weekly",), ("daily", "weekly"))


class World:
    """The database is looked at only to know when to go on. It has no say in the verdict."""

    def __init__(self, folder, database, database_url, http, seed, failures):
        self.folder, self._database, self._database_url = folder, database, database_url
        self.rng, self._traffic = random.Random(f"{seed} acts"), random.Random(f"{seed} commits")
        self.model, self.diary = Model(), []
        self.slack = CampaignWorkspace(random.Random(f"{seed} failures"), failures, self._secrets_from)
        for number, form in enumerate(("#{0.name}",) * 4 + ("{0.id}", None)):
            channel = self.slack.add_channel(f"team{number}", member=True)
            self.model.add_team(channel.name, channel, form and form.format(channel), self.rng.choice(_CADENCES))
        common = self._traffic, self.model
        self.git = [GitSource(folder, "quill", True, *common), GitSource(folder, "vault", False, *common)]
        self.inbox = InboxSource(folder, "tray", self.rng.random() < 0.5, *common)
        self.sources = [*self.git, self.inbox, RecordSource("ledger", False, *common)]
        self.newcomer = RecordSource("annex", self.rng.random() < 0.5, *common)
        self.consent = set()  # pairs of a repository's key and a channel's id
        self.pushed = []  # since the last backup
        self._http, self.fleet = http, None
        # No slot passes unless the clock is stepped. The week's is one of the next two.
        slot = datetime.fromtimestamp(time.time() + 6 * HOUR + self.rng.choice((0, DAY)), UTC)
        self._slot = {"time": f"{slot:%H:%M}", "day": WEEKDAYS[slot.weekday()]}

    def make_fleet(self):
        """Once Slack is listening."""
        self.fleet = Fleet(self.folder, self.slack, self._http)

    def note(self, what):
        self.diary.append(f"{datetime.now(UTC):%H:%M:%S.%f} {what}")

    def _secrets_from(self, channel):
        closed = (source for source in self.sources if not self.fleet.consents(source.key, channel.id))
        return {word for source in closed for word in source.secrets()}

    def configuration(self):
        consent = {each.key: sorted(id for key, id in self.consent if key == each.key) for each in self.sources}
        listed = [
            {"name": each.name, "public": each.is_public, "share_with": consent[each.key], "areas": self._areas(each)}
            | each.settings
            for each in self.sources
        ]
        return Configuration({"database": self._database_url, "digest": self._slot, "repos": listed}, consent)

    def _areas(self, source):
        return [
            {"name": f"{source.key}-{team.name}-{part}", "prefixes": [f"{team.name}/{part}"]}
            | {"channels": [team.address], "notify": notify}
            for team in self.model.teams
            if team.address
            for part, notify in (("core", ["live", *team.cadences]), ("bulk", ["live"]))
        ]

    async def land(self, source, audiences, is_in_digests=True):
        before = len(self.model.commits)
        if records := source.grow(audiences, is_in_digests):
            self.pushed.append((source, records))
            await self.fleet.push(source.name, records)
        self.note(f"  {source.key}: {' '.join(list(self.model.commits)[before:])}")

    async def departures(self, pushes, team=None):
        """Mostly a commit or two; now and then enough to need a thread. `team` gets all of them."""
        rng = self._traffic
        for _ in range(pushes):
            source = rng.choice([each for each in self.sources if each.settings or self.fleet.knows(each.key)])
            audiences = [{*rng.sample(self.model.teams, rng.choice((1, 1, 2))), team} - {None} for _ in range(2)]
            audiences = [sorted(teams, key=lambda each: each.name) for teams in audiences]
            if rng.random() < 0.04:
                await self.land(source, audiences[:1] * 30, is_in_digests=False)
            else:
                await self.land(source, audiences[: rng.randint(1, 2)], is_in_digests=rng.random() < 0.4)
            await asyncio.sleep(rng.uniform(0, 0.5))

    async def _look(self, question):
        def look():
            with suppress(StoreError), self._database.read() as connection:
                return question(connection)

        return await asyncio.to_thread(look)

    async def await_reading(self):
        def has_read(connection):
            tips = {ref.sha for name in repos.load_all(connection) for ref in _branches(connection, name)}
            return tips >= {source.tip for source in self.git} and self._has_read_inbox(connection)

        async with asyncio.timeout(PATIENCE_SECONDS):
            while not await self._look(has_read):
                await asyncio.sleep(0.25)

    def _has_read_inbox(self, connection):
        tip = self.inbox.tip
        return tip[:7] not in self.model.commits or commits.by_sha(connection, self.inbox.name, tip)

    async def is_drained(self):
        """What only an archived channel could be told, such as the return of a commit, is kept for an hour."""
        archived = {channel.id for channel in self.slack.channels if channel.archived}

        def is_empty(connection):
            channel_of = outbox.load_addresses(connection)
            return archived >= {channel_of.get(part.address, part.address) for part in outbox.backlog(connection)}

        return await self._look(is_empty)


def _branches(connection, repo):
    return repos.load_refs(connection, repo, "branch").values()
