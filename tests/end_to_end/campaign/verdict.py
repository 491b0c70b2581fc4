"""Compares what the channels show with the model."""

import re
from collections import Counter, defaultdict

from handlers.preview.fake_slack import reading

FAULTS = "lost", "repeated", "out of order", "untrue", "leaked", "missing from a digest", "misplaced", "defects"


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


def judge(model):
    """It reads the words that people see in the end, and of the metadata only the kind of message."""
    verdict = Verdict()
    for team in model.teams + model.watchers:
        channels = [*team.former, team.channel]
        heard = {channel: _posts(verdict, model, team, channel) for channel in channels}
        moves = {channel: _moves(verdict, model, team, channel) for channel in channels}
        for commit in model.commits.values():
            allowed = commit.audience.get(team) or ([team.channel] if commit.reverts in heard[team.channel] else [])
            if allowed and team.is_due(commit):
                verdict.tally["due in a channel"] += 1
                if not any(commit in heard[channel] for channel in allowed):
                    verdict.faults["lost"].append(f"{commit.repo} {commit.sha} for {team.name}")
                if commit.ends_a_move and not any(commit in moves[channel] for channel in allowed):
                    verdict.faults["lost"].append(f"the notice of the move {commit.sha} for {team.name}")
        for cadence in ("daily", "weekly"):
            own = {channel: _digests(verdict, model, channel, cadence) for channel in channels}
            _digests_of_team(verdict, model, team, own, is_promised=cadence in team.cadences[-1:])
    return verdict


def _commits_in(model, text):
    found = (model.commits.get(sha) for sha in re.findall(r"\b[0-9a-f]{7}\b", text))
    return [commit for commit in found if commit and not commit.is_merge]


def _kind(message):
    return message.metadata["event_type"].removeprefix("commitcast_")


def _statements(model, channel):
    """Each commit that the channel was told of, with its message and whether it was "posted", "gone" or "back"."""
    reverts_told = set()
    for message in channel.messages:
        words = reading(message)
        if _kind(message) == "commits":
            listed = _commits_in(model, re.sub(r"(reverts|reverted by) \w+", "", words))
            yield from ((commit, words, "posted") for commit in listed)
        elif "Watched here" in words:
            for commit in _commits_in(model, message.text.partition("reverted by")[2]):
                yield commit, words, "gone" if "no longer" in words else "back" if commit in reverts_told else "posted"
                reverts_told.add(commit)
        elif "force push" in words or "brought back" in words:
            said = "gone" if "force push" in words else "back"
            yield from ((commit, words, said) for commit in _commits_in(model, words))


def _posts(verdict, model, team, channel):
    """Gives the commits that the channel has heard of."""
    posts, told_gone = {}, set()
    for commit, words, said in _statements(model, channel):
        what = f"{commit.repo} {commit.sha} in #{channel.name}"
        if said != "posted":
            verdict.tally[f"told that a commit is {said}"] += 1
            if commit not in posts:
                verdict.faults["misplaced"].append(f"a notice about {what}, which had not heard of it")
            elif (commit in told_gone) == (said == "gone"):
                verdict.faults["repeated"].append(f"that it is {said}, of {what}")
            (told_gone.add if said == "gone" else told_gone.discard)(commit)
        elif commit in posts:
            verdict.faults["repeated"].append(what)
        else:
            if channel not in commit.audience.get(team, ()) and commit.reverts not in posts:
                verdict.faults["misplaced"].append(what)
            if not commit.is_within_a_move and (later := [each for each in posts if commit.sha in each.ancestors]):
                verdict.faults["out of order"].append(f"{what}, after {later[0].sha}")
            posts[commit] = words
    if not channel.archived:
        _last_words(verdict, model, team, channel, posts, told_gone)
    return posts


def _last_words(verdict, model, team, channel, posts, told_gone):
    """What a channel was last told of a force push must be true, and so must the marks on its posts."""
    for commit in model.commits.values():
        if not team.sees(commit) or team in commit.untraceable:
            continue
        where = f"{commit.repo} {commit.sha} in #{channel.name}"
        if commit in posts and (team.is_due(commit) if commit in told_gone else team.has_lost(commit)):
            verdict.faults["lost"].append(f"the {'return' if commit in told_gone else 'removal'} of {where}")
        if commit.reverts in posts:
            verdict.tally["posts of a reverted commit"] += 1
            if (f"reverted by {commit.sha}" in posts[commit.reverts]) == team.has_lost(commit):
                fault = "still names" if team.has_lost(commit) else "does not name"
                verdict.faults["untrue"].append(f"the post of {commit.reverts.sha} {fault} its revert, {where}")


def _moves(verdict, model, team, channel):
    """Gives the commits that the channel was told had moved a folder."""
    notices = (
        reading(message) for message in channel.messages if re.search("followed here ha(s|ve) moved", message.text)
    )
    told = Counter(commit for words in notices for commit in _commits_in(model, words))
    for commit, times in told.items():
        what = f"the notice of the move {commit.sha} in #{channel.name}"
        verdict.tally["told of a move"] += 1
        verdict.faults["repeated"] += [what] * (times - 1)
        if not (commit.ends_a_move and team in commit.teams):
            verdict.faults["misplaced"].append(what)
    _undone_moves(verdict, model, team, channel, told)
    return told


def _undone_moves(verdict, model, team, channel, told):
    """No move returns in a campaign, so each that is gone is taken back once."""
    notices = (message.text for message in channel.messages if re.search("folder move .* is undone", message.text))
    undone = Counter(commit for words in notices for commit in _commits_in(model, words))
    for commit in {*told, *undone}:
        what = f"that the move {commit.sha} is undone, in #{channel.name}"
        verdict.tally["told that a move is undone"] += undone[commit]
        verdict.faults["repeated"] += [what] * (undone[commit] - 1)
        if undone[commit] and (commit.branches or commit not in told):
            verdict.faults["misplaced"].append(what)
        elif not (undone[commit] or commit.branches or channel.archived or team in commit.untraceable):
            verdict.faults["lost"] += [what] * team.sees(commit)


def _digests(verdict, model, channel, cadence):
    """Gives the commits that the channel's digests name, and how many more they only count."""
    named, unnamed = Counter(), 0
    for message in channel.messages:
        if _kind(message) == "digest" and f"{cadence}: " in message.text:
            commits = set(_commits_in(model, reading(message)))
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
    must = {each for each in model.commits.values() if is_promised and team in each.digest_must and team.is_due(each)}
    may = {commit for commit in model.commits.values() if team in commit.digest_may}
    verdict.tally["due in a digest"] += len(must)
    unseen = sorted(f"{each.repo} {each.sha}" for each in must.difference(*(named for named, _ in own.values())))
    for each in unseen[sum(unnamed for _, unnamed in own.values()) :]:
        verdict.faults["missing from a digest"].append(f"{each} for {team.name}")
    for channel, (named, unnamed) in own.items():
        verdict.faults["repeated"] += [f"a commit in the digests of #{channel.name}"] * (unnamed - len(may - named))
