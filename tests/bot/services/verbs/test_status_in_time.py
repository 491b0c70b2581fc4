from bot.services.context import Context
from bot.services.verbs import status
from tests.support.bot import make_config
from tests.support.history import NOW, asked, store
from tests.support.records import record


def test_status_is_answered_when_there_is_no_time_to_check_the_rules(tmp_path):
    with Context.open(make_config(tmp_path)) as context:
        store(context, record("Work", "cpu/a.c", when=NOW - 60))
        with asked(context, "status") as (question, _):
            question.scope.history._deadline = 0
            found = status.answer(question)
    assert found.sources[0].commits == 1
    assert "could not be checked in time" in found.stale_rules["quill"][0]
