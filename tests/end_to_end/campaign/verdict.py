"""Compares what the channels show with the model."""

import re
from collections import Counter, defaultdict

from handlers.preview.fake_slack import reading

FAULTS = "lost", "repeated", "out of order", "leaked", "missing from a digest", "misplaced", "defects"


class Verdict:
    """`faults` has a sentence for each, by kind, and `tally` says how much there was to get wrong."""

    def __init__(self):
        self.faults, self.tally = defaultdict(list), Counter()

    @property
    def is_clean(self):
        return not any(self.faults.values())

    def __str__(self):
        counts = ", ".join(f"{kind} {len(self.faults[kind])}" for kind in FAULTS)
        return "\n    ".join([counts, *(f"{kind}: {each}" for kind in FAULTS for each in self.faults[kind][:6])])


def judge(model, workspace):
    """It reads the words that people see, and of the metadata only the kind of message."""
    verdict, heard, digests = Verdict(), {}, {}
    for channel in workspace.channels:
        heard[channel] = _posts(verdict, model, channel)
        for cadence in ("daily", "weekly"):
            digests[channel, cadence] = _digests(verdict, model, channel, cadence)
    for commit in model.commits.values():
        for team, channels in commit.audience.items():
            verdict.tally["due in a channel"] += not commit.is_gone
            if not (commit.is_gone or any(commit.sha in heard[channel] for channel in channels)):
                verdict.faults["lost"].append(f"{commit.repo} {commit.sha} for {team.name}")
    for team in model.teams:
        for cadence in team.cadences:
            own = {channel: digests[channel, cadence] for channel in workspace.channels if team.owns(channel)}
            _digests_of_team(verdict, model, team, own, is_promised=cadence == team.cadences[-1])
    return verdict


def _commits_in(model, message):
    found = (model.commits.get(sha) for sha in re.findall(r"\b[0-9a-f]{7}\b", reading(message)))
    return [commit for commit in found if commit and not commit.is_merge]


def _kind(message):
    return message.metadata["event_type"].removeprefix("commitcast_")


def _posts(verdict, model, channel):
    """Gives, for each commit that the channel has heard of, whether it was last told that the commit is gone."""
    told_gone = {}
    for message in channel.messages:
        for commit in _commits_in(model, message):
            what = f"{commit.repo} {commit.sha} in #{channel.name}"
            if _kind(message) == "notice":
                is_removal = "force push" in message.text
                verdict.tally["told of a removal" if is_removal else "told of a return"] += 1
                if commit.sha not in told_gone:
                    verdict.faults["misplaced"].append(f"a notice about {what}, which had not heard of it")
                elif told_gone[commit.sha] == is_removal:
                    verdict.faults["repeated"].append(f"the {'removal' if is_removal else 'return'} of {what}")
                told_gone[commit.sha] = is_removal
            elif _kind(message) == "commits":
                if commit.sha in told_gone:
                    verdict.faults["repeated"].append(what)
                    continue
                if not any(channel in channels for channels in commit.audience.values()):
                    verdict.faults["misplaced"].append(what)
                if later := [sha for sha in told_gone if commit.sha in model.commits[sha].ancestors]:
                    verdict.faults["out of order"].append(f"{what}, after {later[0]}")
                told_gone[commit.sha] = False
    for sha, is_told_gone in told_gone.items():
        commit = model.commits[sha]
        is_spared = channel.archived or commit.is_untraceable
        if is_told_gone != commit.is_gone and not is_spared:
            verdict.faults["lost"].append(
                f"the {'removal' if commit.is_gone else 'return'} of {sha} in #{channel.name}"
            )
    return told_gone


def _digests(verdict, model, channel, cadence):
    """Gives the commits that the channel's digests name, and how many more they only count."""
    named, unnamed = Counter(), 0
    for message in channel.messages:
        if _kind(message) == "digest" and f"{cadence}: " in message.text:
            commits = set(_commits_in(model, message))
            named.update(commits)
            unnamed += int(re.search(r": (\d+) commit", message.text)[1]) - len(commits)
            verdict.tally[f"{cadence} digests"] += 1
    for commit, times in named.items():
        what = f"{commit.repo} {commit.sha} in the {cadence} digests of #{channel.name}"
        verdict.faults["repeated"] += [what] * (times - 1)
        if not any(team.owns(channel) and cadence in team.cadences for team in commit.digest_may):
            verdict.faults["misplaced"].append(what)
    verdict.tally["only counted in a digest"] += unnamed
    return set(named), unnamed


def _digests_of_team(verdict, model, team, own, is_promised):
    """A long digest names only some of its commits. The rest must add up."""
    must = {each for each in model.commits.values() if is_promised and team in each.digest_must and not each.is_gone}
    may = {commit for commit in model.commits.values() if team in commit.digest_may}
    verdict.tally["due in a digest"] += len(must)
    unseen = sorted(f"{each.repo} {each.sha}" for each in must.difference(*(named for named, _ in own.values())))
    for each in unseen[sum(unnamed for _, unnamed in own.values()) :]:
        verdict.faults["missing from a digest"].append(f"{each} for {team.name}")
    for channel, (named, unnamed) in own.items():
        verdict.faults["repeated"] += [f"a commit in the digests of #{channel.name}"] * (unnamed - len(may - named))
