"""The local Slack as the campaign has it: it fails by a seeded deck, springs traps, and notes every leak."""

import json
from collections import Counter

from handlers.preview.fake_slack.model import Refusal
from tests.support.quick import FACTOR
from tests.support.workspace import FaultyWorkspace

FAILURES = (
    "stored-drop", "stored-error", "stored-hang", "drop", "unavailable", "rate-limit", "refuse:fatal_error",
    "refuse:service_unavailable", "refuse:invalid_blocks", "refuse:not_in_channel", "refuse:invalid_auth",
)  # fmt: skip
_SOUND_PER_FAILURE = 4


class CampaignWorkspace(FaultyWorkspace):
    """`secrets_from(channel)` gives the words that the channel may not see now, if it is shared or a guest's."""

    def __init__(self, rng, failures, secrets_from):
        super().__init__()
        self.history_lag, self.posts_per_second = 1 / FACTOR, FACTOR
        self.failures, self.tally, self.leaks = failures, Counter(), []
        self.pick_fault, self._rng, self._deck, self._secrets_from = self._draw, rng, [], secrets_from
        # By method, what is to happen as Slack takes its next call.
        self.traps = {}
        # Each becomes shared, or a guest's, as Slack takes a post there. No bot could notice it between its
        # question and its post.
        self.about_to_be_shared = set()
        methods = self._api._methods
        for name in ("chat.postMessage", "chat.update", "chat.delete", "users.conversations"):
            methods[name] = self._watched(name, methods[name])

    def _draw(self):
        self.tally["posts"] += 1
        if not self.failures:
            return None
        if not self._deck:
            self._deck = [*self.failures, *[None] * (_SOUND_PER_FAILURE * len(self.failures))]
            self._rng.shuffle(self._deck)
        self.tally["posts failed"] += bool(self._deck[-1])
        return self._deck.pop()

    def _watched(self, name, method):
        def call(arguments):
            if trap := self.traps.pop(name, None):
                trap()
            if name == "users.conversations":
                return method(arguments)
            if not (channel := self.find_channel(str(arguments.get("channel")))):
                raise Refusal("channel_not_found")
            answer = method(arguments)
            self.tally["edits"] += name == "chat.update"
            if name == "chat.delete":
                self.tally["repeats that the bot deleted"] += 1
            else:
                self._inspect(channel, json.dumps(arguments))
            return answer

        return call

    def _inspect(self, channel, sent):
        reader = self.users.get(channel.direct_with)
        if channel.shared or (reader and reader.guest):
            self.tally["posts to a guest" if reader else "posts in shared channels"] += 1
            if found := sorted(word for word in self._secrets_from(channel) if word in sent):
                self.leaks.append(f"{', '.join(found[:3])} in #{channel.name}")
        elif channel in self.about_to_be_shared and reader:
            reader.guest = True
        elif channel in self.about_to_be_shared:
            channel.shared = True
