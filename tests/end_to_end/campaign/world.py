"""Everything that one seed has: repositories, teams, Slack, the replicas and the model."""

import asyncio
import random
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from bot.core.errors import StoreError
from bot.core.query.schedule import WEEKDAYS
from bot.store.facts import commits, repos
from tests.end_to_end.campaign.fleet import PATIENCE_SECONDS, Configuration, Fleet
from tests.end_to_end.campaign.model import Model, Team
from tests.end_to_end.campaign.slack import CampaignWorkspace
from tests.end_to_end.campaign.sources import MAIN, Draft, GitSource, InboxSource, RecordSource

HOUR, DAY = 3600, 86400
_CADENCES = (("daily",), ("daily",), ("weekly",), ("daily", "weekly"))


class Watch(NamedTuple):
    """A commit that is watched, and will be reverted."""

    source: object
    sha: str
    draft: Draft
    watcher: Team


class World:
    """The database is looked at only to know when to go on. It has no say in the verdict."""

    def __init__(self, folder, database, database_url, http, seed, failures):
        self.folder, self._database, self._database_url = folder, database, database_url
        self.rng, self._traffic = random.Random(f"{seed} acts"), random.Random(f"{seed} commits")
        self.model, self.diary = Model(), []
        self.slack = CampaignWorkspace(random.Random(f"{seed} failures"), failures, self._secrets_from)
        self._make_teams()
        self.watches = []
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

    def _make_teams(self):
        def add(name, channel, address=None, **traits):
            self.model.teams.append(Team(name, channel, address, self.rng.choice(_CADENCES), **traits))
            return self.model.teams[-1]

        for number, form in enumerate(("#{0.name}",) * 4 + ("{0.id}", None)):
            channel = self.slack.add_channel(f"team{number}", member=True)
            add(channel.name, channel, form and form.format(channel))
        self.stable = add("stable", self.slack.add_channel("stable", member=True), "#stable", branches="release/")
        visitor = self.slack.add_user("Olu Outside", guest=self.rng.random() < 0.5)
        self.guest = add("visitor", self.slack.direct(visitor), is_guest=True)
        self.teams_of_any_branch = [team for team in self.model.teams if not team.branches]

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
            | ({"branches": [f"{team.branches}*"]} if team.branches else {})
            for team in self.model.teams
            if team.address and (source in self.git or not team.branches)
            for part, notify in (("core", ["live", *team.cadences]), ("bulk", ["live"]))
        ]

    async def land(self, source, audiences, is_in_digests=True, branch=MAIN):
        """One commit for each list of teams."""
        await self.push(source, [source.work(teams, is_in_digests, branch) for teams in audiences], branch)

    async def push(self, source, drafts, branch=MAIN):
        if records := source.write(drafts, branch):
            self.pushed.append((source, records))
            await self.fleet.push(source.name, records)
        self.note(f"  {source.key} {branch}: {' '.join(list(self.model.commits)[-len(drafts) :])}")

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
            await asyncio.sleep(rng.uniform(0, 0.25))

    async def await_reading(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not await asyncio.to_thread(self._has_read):
                await asyncio.sleep(0.1)

    def _has_read(self):
        with suppress(StoreError), self._database.read() as connection:
            for source in self.git:
                refs = repos.load_refs(connection, source.name, "branch")
                if {branch: ref.sha for branch, ref in refs.items()} != source.tips:
                    return False
            tip = self.inbox.tips[MAIN]
            return tip[:7] not in self.model.commits or commits.by_sha(connection, self.inbox.name, tip)
