import gc
import weakref

from tests.support.history import asked, store
from tests.support.records import record


def test_a_question_lets_go_of_its_history_without_a_collection(context):
    store(context, record("Work", "lib/a.c"))
    gc.disable()
    try:
        with asked(context, "lib/") as (question, _):
            history = weakref.ref(question.scope.history)
        del question
        assert history() is None
    finally:
        gc.enable()
