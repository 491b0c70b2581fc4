"""Which authors are not people."""

import re
from functools import lru_cache

from bot.core.commits.commit import Identity

_BOT = re.compile(
    r"\[bot\]|(?:\b|_)(?:bot|robot|autoroll(?:er)?|automerger)\b|(?:-|dep )roller\b|(?:dependa|build|merge)bot"
    r"|^renovate\b|^(?:github )?copilot$|github[ -]actions|copybara[ -]service",
    re.IGNORECASE,
)
# Bot is a surname too. With a name of this form, only the first word or the address can tell.
_A_NAME = r"(?:Ma?c|O')?[^\W\d_a-z][^\W\d_A-Z]*\.?"
_LIKE_A_PERSON = re.compile(rf"(?:{_A_NAME}[ -])+(?:(?:de|van|der|den|le|LE) )*(?:Bot|BOT)|Bot,(?: {_A_NAME})+")
_A_JOB = re.compile(
    r"\b(?:auto|build|release|merge|deploy|test|update|sync|depend|renovate|translat|local|doc|review|version|semantic"
    r"|git(?:hub|lab|ea)?\b|jenkins|travis|copybara|weblate|crowdin|snyk|team|project|service|infra|format|lint)",
    re.IGNORECASE,
)
_A_BOTS_ADDRESS = re.compile(r"(?:.*[-_+])?(?:ro)?bots?@|.*\[bot\]|(?:ci|no-?reply|automation)@", re.IGNORECASE)
# Claude, Devin and Jules are people's names too, so those count only with a product's name or address.
_AI_NAME = re.compile(
    r"\b(?:copilot|chatgpt|gpt-?\d|codex|openai|gemini|aider|codeium|windsurf|openhands|cursor ?agent|devin ai"
    r"|claude (?:code|opus|sonnet|haiku|\d))|^(?:cursor|amp)$",
    re.IGNORECASE,
)
_AI_ADDRESS = re.compile(
    r"(?:noreply|claude|codex)@(?:anthropic|openai)\.com|cursoragent@|@ampcode\.com|@aider\.chat", re.IGNORECASE
)


def is_ai_tool(who: Identity) -> bool:
    return bool(_AI_NAME.search(who.name) or _AI_ADDRESS.search(who.email) or who == ("Claude", ""))


@lru_cache(1 << 14)
def is_bot(who: Identity) -> bool:
    if _LIKE_A_PERSON.fullmatch(who.name):
        return bool(_A_JOB.search(who.name) or _A_BOTS_ADDRESS.match(who.email))
    return bool(_BOT.search(who.name) or _BOT.search(who.email.partition("@")[0]))
