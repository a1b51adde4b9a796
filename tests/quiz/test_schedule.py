"""The kinds that each unit lists, and the order in which a quiz asks them."""

from random import Random

import pytest

from autograder.curriculum.catalog import load_builtin_units
from autograder.quiz.kinds import ALL_KINDS, QUIZ_FILE_NAME, read_unit_question_kinds
from autograder.quiz.schedule import QuestionKindQueue, plan_question_kinds

pytestmark = pytest.mark.quick


def test_every_unit_has_at_least_three_kinds():
    for unit in load_builtin_units():
        assert len(read_unit_question_kinds(unit)) >= 3, unit.name


def test_every_kind_is_used_by_a_unit():
    assert set().union(*map(read_unit_question_kinds, load_builtin_units())) == set(ALL_KINDS)


def test_quiz_file_is_not_a_data_file():
    assert not any(QUIZ_FILE_NAME in unit.data for unit in load_builtin_units())


@pytest.mark.parametrize("count", range(2, 9))
def test_missed_kind_is_retried_before_the_quiz_ends(count):
    plan = ALL_KINDS[:count]
    for missed_index in range(count - 1):
        schedule = QuestionKindQueue(plan)
        asked_kinds = []
        for kind in schedule:
            if len(asked_kinds) == missed_index:
                schedule.add_retry(kind)
            asked_kinds.append(kind)
        assert len(asked_kinds) == count
        assert asked_kinds[min(missed_index + 3, count - 1)] == plan[missed_index]


def test_mixed_plan_starts_with_the_basics_and_covers_all_kinds():
    plans = [plan_question_kinds(ALL_KINDS, [], 10, Random(seed)) for seed in range(100)]
    assert {tuple(plan[:2]) for plan in plans} == {("indexing", "broadcasting")}
    assert set().union(*plans) == set(ALL_KINDS)
