import torch

from autograder.authoring import Mistake, form, probe, task
from autograder.authoring.sampling import SamplerChecks, draw_words, logits_of

from .shared import STEP_INPUT, logged_calls, verify_states

pytestmark = task("sample_lstm")


@probe
def sample_recurrently(sample_lstm, probs, itos, seeds, count, max_length=None):
    """step returns logits that depend on x alone. Its state counts its calls."""
    rows = logits_of(probs).split(1)

    def step(x, state):
        log = sample_lstm.facts["calls"][-1]
        log.append((x.clone() if torch.is_tensor(x) else x, state))
        # An input of the wrong form is reported from the log.
        readable = torch.is_tensor(x) and x.numel() == 1
        return rows[int(x) if readable else 0].clone(), len(log)

    return draw_words(sample_lstm, [step], itos, seeds, count, max_length)


OTHER_ID_FED = Mistake(
    "other-id-fed-back",
    "The ids that the model read are not the marker followed by the word's own characters. Its "
    "hidden state then describes some other word. Feed the marker once, and after it each id that "
    "you sampled, once.",
)


class TestSampleLstm(SamplerChecks):
    """The checks of every sampler, and with each of them, of what `step` was given."""

    sampler = staticmethod(sample_recurrently)

    def logs(self, call):
        logs = call.of_type(list, call.facts.get("calls"), "the calls of step")
        return [logged_calls(call, log) for log in logs]

    def verify_inputs(self, call):
        for inputs, states in self.logs(call):
            for x in inputs:
                if not (torch.is_tensor(x) and x.shape == (1,) and x.dtype == torch.int64):
                    call.fail(f"x: expected int64 tensor of shape (1,), got {form(x)}", STEP_INPUT)
            verify_states(call, states)

    def verify_feedback(self, call, words, itos):
        for word, (inputs, _) in zip(words, self.logs(call), strict=False):
            read = "".join(itos.get(x.item(), "?") for x in inputs)
            call.require(read, "step was never called")
            # The last character need not be fed, and calls after it do no harm.
            fits = read.startswith(f".{word[:-1]}") and f".{word}".startswith(read[: len(word) + 1])
            call.require(fits, f"the word is {word!r}, but step read {read!r}", OTHER_ID_FED)
