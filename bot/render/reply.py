"""Any answer, as a message."""

from bot.core.reports.card import Card
from bot.core.reports.digest import Digest
from bot.core.reports.results import Activity, Experts, Following, Help, Listing
from bot.core.reports.status import Status
from bot.render import answers, cards, digests, overview, status
from bot.render.blocks import Json
from bot.render.wording import Wording


def reply(wording: Wording, answer: Listing | Card | Experts | Digest | Activity | Status | Help | Following) -> Json:
    match answer:
        case Listing():
            return answers.listing(wording, answer)
        case Card():
            return cards.card(wording, answer)
        case Experts():
            return answers.experts(wording, answer)
        case Digest():
            return digests.digest(wording, answer, [answers.share_button(answer.typed)])
        case Activity():
            return overview.areas(wording, answer)
        case Status():
            return status.status(answer)
        case Help():
            return overview.help_page(answer)
        case Following():
            return overview.following(wording, answer)
