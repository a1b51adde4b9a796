from autograder.authoring import Mistake, probe, task

from .common import JOINING_ERRORS, JoiningChecks, join_positions, numbered

pytestmark = task("concat_context", gradients=True, errors=JOINING_ERRORS)

VIEW_FOR_COPY = Mistake(
    "view-for-copy",
    "The values are right, but the result is a view: writing to it would change `emb` too. "
    "Reshaping, slicing and `contiguous` copy only when they must. This task asks for new memory "
    "every time, even for a single position.",
)


@probe
def join_strided(join, emb):
    """emb is not contiguous: it is the transpose of another tensor."""
    return join_positions(join, emb.mT.contiguous().mT)


class TestConcatContext(JoiningChecks):
    def verify(self, *case):
        call = super().verify(*case)
        is_shared = call.facts.get("shared")
        call.require(not is_shared, "the result shares memory with emb", VIEW_FOR_COPY)

    def test_emb_need_not_be_contiguous(self, student):
        self.verify(student, numbered(2, 4, 3), join_strided)
