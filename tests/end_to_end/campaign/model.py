"""Who must hear what. It follows the manual's promises, and knows nothing of the bot's code or of time."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Team:
    """People who follow two folders of every repository, one live and in digests and the other only live.

    A watcher is a team with no folders, which is due the reverts of one commit.
    """

    name: str
    channel: object  # where they are now
    address: str | None = None  # how the configuration names it; None if they have subscribed instead
    cadences: tuple = ()  # of their digests. The last must have each commit, and the other may.
    branches: str = ""  # what the names of its branches start with
    is_guest: bool = False  # or will become one
    # Repositories that are newer than their subscription, if their channel is shared. Nothing private of those waits.
    unpromised: set = field(default_factory=set)
    # Those that a running configuration may take for theirs.
    channels: list = field(default_factory=list)
    former: list = field(default_factory=list)
    is_moving: bool = False  # to another channel, by a deploy that is not complete

    def __post_init__(self):
        self.channels.append(self.channel)

    def owns(self, channel):
        return channel is self.channel or channel in self.former

    def follows(self, branch):
        return branch.startswith(self.branches)

    def has_lost(self, commit):
        return not any(map(self.follows, commit.branches))

    def is_due(self, commit):
        """Whether they must hear of it if it concerns them. Between this and `has_lost`, either is right."""
        return self.sees(commit) and any(is_aloud and self.follows(name) for name, is_aloud in commit.branches.items())

    def sees(self, commit):
        return commit.is_public or not (self.is_guest or commit.repo in self.unpromised)


@dataclass(eq=False)
class Commit:
    sha: str  # short
    repo: str
    ancestors: frozenset
    teams: list  # that it concerns
    is_merge: bool
    is_public: bool = True
    reverts: "Commit | None" = None
    ends_a_move: bool = False
    is_within_a_move: bool = False  # in the new place before the last step, with which it is posted
    # Those that have it now, and whether it reached each aloud, which is not by cutting the branch.
    branches: dict = field(default_factory=dict)
    # By team, the channels of which one must hear it. No other may.
    audience: dict = field(default_factory=dict)
    digest_may: set = field(default_factory=set)
    digest_must: set = field(default_factory=set)
    # The teams for which it came and went between a backup and its restore, so that nothing can tell the bot of it.
    untraceable: set = field(default_factory=set)


class Model:
    def __init__(self):
        self.teams, self.watchers, self.commits = [], [], {}
        self._since_backup = set()  # each commit with a branch that it has reached

    def land(self, sha, repo, parents, teams, is_in_digests, **facts):
        """A commit that touches no team's folder, or that the first read finds, has no `teams`."""
        known = [self.commits[parent[:7]] for parent in parents if parent[:7] in self.commits]
        ancestors = frozenset().union(*(each.ancestors | {each.sha} for each in known))
        commit = self.commits[sha[:7]] = Commit(sha[:7], repo, ancestors, teams, len(parents) > 1, **facts)
        if is_in_digests:
            commit.digest_may, commit.digest_must = set(teams), {team for team in teams if not team.is_moving}

    def move_branch(self, repo, branch, tip, is_aloud=True):
        live = self.commits[tip[:7]].ancestors | {tip[:7]}
        for commit in (each for each in self.commits.values() if each.repo == repo):
            if commit.sha not in live:
                commit.branches.pop(branch, None)
            elif branch not in commit.branches:
                commit.branches[branch] = is_aloud
                self._since_backup.add((commit, branch))
                commit.untraceable = {team for team in commit.untraceable if not team.follows(branch)}
                for team in commit.teams:
                    if is_aloud and team.follows(branch):
                        commit.audience.setdefault(team, set(team.channels))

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

    def back_up(self):
        """Once the bot has read all that there is."""
        self._since_backup.clear()

    def restore(self):
        for commit, branch in self._since_backup:
            teams = self.teams + self.watchers
            commit.untraceable |= {team for team in teams if team.follows(branch) and team.has_lost(commit)}
