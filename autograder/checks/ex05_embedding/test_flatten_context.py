from autograder.authoring import Mistake, task

from .common import JOINING_ERRORS, JoiningChecks

pytestmark = task("flatten_context", gradients=True, errors=JOINING_ERRORS)

COPY_FOR_VIEW = Mistake(
    "copy-for-view",
    "The values are right, but they were copied into new memory, and this task asks for a view. "
    "Concatenation, cloning and arithmetic all copy. The elements are already in the right order, "
    "so only the shape has to change.",
)


class TestFlattenContext(JoiningChecks):
    def verify(self, *case):
        call = super().verify(*case)
        call.require(call.facts.get("shared"), "the result has memory of its own", COPY_FOR_VIEW)
