"""What became of a change: a commit, with its relands and copies."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.links.link import LINKS, Link, LinkKind


class Step(NamedTuple):
    """One thing that happened to a change."""

    commit_id: int
    # How it came to be part of the story; None for the original.
    link: Link | None

    @property
    def kind(self) -> LinkKind | None:
        return self.link.kind if self.link else None

    @property
    def puts_in(self) -> bool:
        return self.link is None or LINKS[self.link.kind].continues

    @property
    def takes_out(self) -> bool:
        return self.link is not None and self.link.kind == "reverts" and self.link.nuance != "partial"


class Story(NamedTuple):
    """The original first, then all that happened to the change, in order."""

    steps: tuple[Step, ...]

    @property
    def members(self) -> list[int]:
        return [step.commit_id for step in self.steps if step.puts_in]

    def after(self, commit_id: int) -> tuple[Step, ...]:
        places = (place for place, step in enumerate(self.steps) if step.commit_id == commit_id)
        return self.steps[next(places, len(self.steps)) + 1 :]

    def last_move(self, among: BitMap) -> Step | None:
        """Of its steps among these commits, the last that put it in or took it out."""
        moves = (step for step in reversed(self.steps) if step.puts_in or step.takes_out)
        return next((step for step in moves if step.commit_id in among), None)

    def is_in(self, among: BitMap) -> bool:
        step = self.last_move(among)
        return step is not None and step.puts_in


class _Event(NamedTuple):
    """A step in the story of one of a merge's commits."""

    step: Step
    part: int


class Web:
    """The links around some commits: enough to tell the story of each, and of what each reverts."""

    def __init__(self, ids: Iterable[int], load: Callable[[Collection[int]], Iterable[Link]]) -> None:
        self.outgoing: dict[int, list[Link]] = defaultdict(list)
        self.incoming: dict[int, list[Link]] = defaultdict(list)
        self.links: set[Link] = set()
        loaded: set[int] = set()
        wanted = asked = set(ids)
        while wanted:
            new = sorted(set(load(wanted)) - self.links)
            self.links.update(new)
            loaded |= wanted
            for link in new:
                self.outgoing[link.source].append(link)
                self.incoming[link.target].append(link)
            onward = [
                link for link in new if LINKS[link.kind].continues or (link.kind == "reverts" and link.source in asked)
            ]
            wanted = {end for link in onward for end in (link.source, link.target)} - loaded

    def story(self, commit_id: int, landed: Sequence[int]) -> Story:
        """`landed` has the time of each commit, by id."""
        if commit_id not in self.outgoing and commit_id not in self.incoming:
            return Story((Step(commit_id, None),))
        original = self._original(commit_id)
        steps = {original: Step(original, None)}
        order = {original: (landed[original], original, 0)}
        members = [original]
        for member in members:
            for link in self.incoming.get(member, ()):
                known = steps.get(link.source)
                if known and (known.puts_in or known.takes_out or link.kind == "mentions"):
                    continue
                steps[link.source] = Step(link.source, link)
                # A step follows what it acts on, whatever the dates say.
                time, number, depth = order[member]
                order[link.source] = max((landed[link.source], link.source, 0), (time, number, depth + 1))
                if LINKS[link.kind].continues:
                    members.append(link.source)
        return Story(tuple(sorted(steps.values(), key=lambda step: order[step.commit_id])))

    def story_of_merge(self, merge_id: int, brought: Collection[int], landed: Sequence[int]) -> Story:
        """A review is asked about by its merge, but is often reverted, picked or fixed commit by commit."""
        own = self.story(merge_id, landed)
        parts = [number for number in brought if not self._is_cancelled(number, brought)]
        known = {*brought, *(step.commit_id for step in own.steps if step.kind != "mentions")}
        events = [_Event(step, part) for part in parts for step in self.story(part, landed).after(part)]
        events.sort(key=lambda event: (landed[event.step.commit_id], event.step.commit_id, event.step.takes_out))
        copied = {part for step, part in events if step.kind == "copies"}
        out: set[int] = set()
        steps: dict[int, Step] = {}
        for step, part in events:
            if step.takes_out:
                out.add(part)
            elif step.puts_in:
                out.discard(part)
            link = step.link
            if step.commit_id in known or not link or (link.kind == "copies" and len(copied) < len(parts)):
                continue
            if step.takes_out and len(out) < len(parts):
                link = link._replace(nuance="partial")
            if link.kind != "mentions" or step.commit_id not in steps:
                steps[step.commit_id] = Step(step.commit_id, link)
        since = own.after(merge_id)
        later = ({step.commit_id: step for step in since} | steps).values()
        in_order = sorted(later, key=lambda step: (landed[step.commit_id], step.commit_id))
        return Story((*own.steps[: len(own.steps) - len(since)], *in_order)) if steps else own

    def _is_cancelled(self, commit_id: int, branch: Collection[int]) -> bool:
        """Whether it is work that its own branch took back, or the commit that took it back."""
        ours, theirs = self.outgoing.get(commit_id, ()), self.incoming.get(commit_id, ())
        if any(Step(link.source, link).takes_out and link.source in branch for link in theirs):
            return True
        kinds = {link.kind for link in ours if link.target in branch}
        return "reverts" in kinds and "relands" not in kinds

    def _original(self, commit_id: int) -> int:
        """One that brings several changes back, or copies several, is a change of its own."""
        seen = {commit_id}
        while True:
            earlier = {link.target for link in self.outgoing.get(commit_id, ()) if LINKS[link.kind].continues} - seen
            if len(earlier) != 1:
                return commit_id
            seen.add(commit_id := earlier.pop())
