"""Who must hear what. It follows the manual's promises, and knows nothing of the bot's code or of time."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Team:
    """People who follow two folders of every repository: one live and in digests, the other only live."""

    name: str
    channel: object  # where they are now
    address: str | None  # how the configuration names it; None if they have subscribed instead
    cadences: tuple  # of their digests. The last must have each commit, and the other may.
    # Those that a running configuration may take for theirs.
    channels: list = field(default_factory=list)
    former: list = field(default_factory=list)
    is_moving: bool = False  # to another channel, by a deploy that is not complete

    def owns(self, channel):
        return channel is self.channel or channel in self.former


@dataclass(eq=False)
class Commit:
    sha: str  # short
    repo: str
    ancestors: frozenset
    is_merge: bool
    # By team, the channels of which one must hear it. No other may.
    audience: dict = field(default_factory=dict)
    digest_may: set = field(default_factory=set)
    digest_must: set = field(default_factory=set)
    is_gone: bool = False
    # It came and went between a backup and its restore, so that nothing can tell the bot of it.
    is_untraceable: bool = False


class Model:
    def __init__(self):
        self.teams, self.commits = [], {}
        self.backed_up = set()

    def add_team(self, name, channel, address, cadences=("daily",)):
        self.teams.append(Team(name, channel, address, cadences, [channel]))

    def land(self, sha, repo, parents, teams, is_in_digests):
        """A commit that touches no team's folder, or that the first read finds, has no `teams`."""
        known = [self.commits[parent[:7]] for parent in parents if parent[:7] in self.commits]
        ancestors = frozenset().union(*(each.ancestors | {each.sha} for each in known))
        commit = Commit(sha[:7], repo, ancestors, is_merge=len(parents) > 1)
        commit.audience = {team: set(team.channels) for team in teams}
        if is_in_digests:
            commit.digest_may, commit.digest_must = set(teams), {team for team in teams if not team.is_moving}
        self.commits[commit.sha] = commit

    def move_branch(self, repo, tip):
        live = self.commits[tip[:7]].ancestors | {tip[:7]}
        for commit in self.commits.values():
            if commit.repo == repo:
                commit.is_gone = commit.sha not in live
                commit.is_untraceable &= commit.is_gone

    def give_name(self, team, channel):
        """The name that the configuration uses passes to another channel. What waits may go to either."""
        team.former.append(team.channel)
        team.channel = channel
        team.channels.append(channel)
        for commit in self.commits.values():
            if team in commit.audience:
                commit.audience[team].add(channel)

    def begin_move(self, team, channel):
        """The configuration names another channel. That one's digests did not follow what has landed so far."""
        self.give_name(team, channel)
        team.address, team.is_moving = f"#{channel.name}", True
        for commit in self.commits.values():
            commit.digest_must.discard(team)

    def complete_deploy(self):
        for team in self.teams:
            if team.is_moving:
                team.channels, team.is_moving = [team.channel], False

    def back_up(self, read):
        """`read` are the commits that the bot is known to have."""
        self.backed_up = set(read)

    def restore(self):
        for commit in self.commits.values():
            commit.is_untraceable |= commit.is_gone and commit.sha not in self.backed_up
