"""Slack's ways of failing, sorted by what to do about each."""

from typing import Literal

from bot.core.errors import CommitcastError

Remedy = Literal[
    "wait",  # Slack has not acted: try again later
    "look",  # it may have: find out before trying again
    "fix channel",
    "fix token",
    "simplify",  # it will never take this payload
]

_BAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
}
# The token is good, but it may not be used. These stop every channel, as a bad one does.
_BARRED = {
    "accesslimited": "the workspace takes no calls from this network address; ask an administrator to allow it",
}
_BUSY = {
    "ratelimited", "rate_limited", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required",
    "message_limit_exceeded", "unreachable",
}  # fmt: skip
_BAD_PAYLOAD = {
    "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "no_text", "invalid_arguments",
    "metadata_too_large", "block_mismatch", "invalid_payload",
}  # fmt: skip
_OUTAGE = {"internal_error", "fatal_error", "timeout", "connection_lost"}
_BAD_THREAD = {
    "thread_not_found", "cannot_reply_to_message", "restricted_action_thread_locked",
    "restricted_action_non_threadable_channel",
}  # fmt: skip
_BAD_CHANNEL = {
    "channel_not_found": "no such channel, or a private one without the bot; check the name, or /invite the bot",
    "not_in_channel": "the bot is not in the channel; /invite it",
    "is_archived": "the channel is archived; unarchive it, or name another",
    "restricted_action": "the workspace does not let the bot post there",
    "no_permission": "the app may not post there; /invite it, or ask an administrator",
    "access_denied": "Slack denies the app access there; ask an administrator",
    "app_access_restricted": "an administrator has restricted where, or for whom, the app may act",
    "ekm_access_denied": "an administrator has blocked messages there",
    "messages_tab_disabled": "the app's Messages tab is off; turn it on under App Home",
    "missing_scope": "the app lacks a scope; `commitcast doctor` names it",
    "method_not_supported_for_channel_type": "the bot cannot join it by itself; /invite it",
    "cannot_dm_bot": "bots take no direct messages",
    "user_not_found": "no such user",
    "user_not_visible": "the app may not see that user",
    "user_disabled": "the user is deactivated",
    "team_access_not_granted": "the app is not installed in that workspace",
}


class SlackError(CommitcastError):
    """A failed call, with Slack's code for it and what to do about it."""

    def __init__(self, code: str, retry_after: float | None = None) -> None:
        self.code, self.retry_after = code, retry_after
        advice = _BAD_CHANNEL.get("restricted_action" if code.startswith("restricted_action") else code)
        self.remedy: Remedy = "look"
        if advice:
            self.remedy = "fix channel"
        elif code in _BAD_TOKEN:
            self.remedy, advice = "fix token", "Slack refuses SLACK_BOT_TOKEN; set the app's Bot User OAuth Token"
        elif code in _BARRED:
            self.remedy, advice = "fix token", _BARRED[code]
        elif code in _BAD_PAYLOAD:
            self.remedy, advice = "simplify", "Slack refuses the message"
        elif code in _BUSY:
            self.remedy = "wait"
            advice = "Slack cannot be reached" if code == "unreachable" else "Slack asks us to wait"
        super().__init__(f"{advice or 'Slack gave no clear answer'} ({code})")

    @property
    def is_outage(self) -> bool:
        return self.code in _OUTAGE or self.code.startswith("http_")

    @property
    def may_pass(self) -> bool:
        """Whether it says nothing against the call itself, so that the same call may work later."""
        return self.is_outage or self.remedy in ("wait", "fix token")

    @property
    def is_about_the_thread(self) -> bool:
        return self.code in _BAD_THREAD
