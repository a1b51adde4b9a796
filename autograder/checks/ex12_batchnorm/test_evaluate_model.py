import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import Mistake, close, layers, losses, probe, task

pytestmark = task("evaluate_model", errors=losses.LOSS_ERRORS)

MEASURED_IN_TRAINING = Mistake(
    "measured-in-training-mode",
    "The model ran in training mode, so BatchNorm used the statistics of these rows and updated "
    "its buffers with them. Turning gradient tracking off does not change the mode. Check that you "
    "call the method that does, before the model runs.",
)
ONE_FLAG_SET = Mistake(
    "mode-set-on-some-parts",
    "The model and its submodules are in different modes. Each submodule has its own `training` "
    "flag, and assigning to one changes no other. The model's methods for switching modes set them "
    "all recursively.",
)
LEFT_IN_EVALUATION = Mistake(
    "left-in-evaluation-mode",
    "The model was passed in training mode and was left in evaluation mode. Any further training "
    "would run on frozen statistics, with no error to warn you. Restore the mode before you "
    "return.",
)
LEFT_IN_TRAINING = Mistake(
    "forced-into-training-mode",
    "The model was passed in evaluation mode and was left in training mode, so the caller's next "
    "prediction would change its buffers. Restore the original mode, whichever it was.",
)
MODEL_ALTERED = Mistake(
    "measuring-alters-model",
    "The model's parameters or buffers were modified: their values or their `requires_grad` flags "
    "changed, which would affect further training. Evaluation needs to change only the mode and "
    "the global gradient tracking setting.",
)
UNEQUAL_PIECES = Mistake(
    "measured-pieces-weighted-equally",
    "The rows were evaluated in batches, and the batch means were averaged. The last batch is "
    "smaller, so its rows have too much weight. Weight each batch by its number of rows.",
)
ROWS_LEFT_OUT = Mistake(
    "measured-on-some-rows",
    "Some rows never reached the model, so the result is not the mean over all of them. If you "
    "evaluate in batches, check that you include the last batch, even if it is smaller.",
)


@probe
def measure(evaluate_model, table, X, Y, training, tracking):
    """The model is a lookup of each context's first id, and then a BatchNorm."""
    modes, tracked, sizes = [], [], []

    def flags(module):
        return [part.training for part in module.modules()]

    def state(module):
        return [
            (each.tolist(), each.requires_grad)
            for each in module.state_dict(keep_vars=True).values()
        ]

    class Model(nn.Module):
        def forward(self, contexts):
            modes.extend(flags(self))
            tracked.append(torch.is_grad_enabled())
            sizes.append(len(contexts))
            logits = self.layers[0](contexts[:, 0])
            # BatchNorm refuses to train on one row, and that error would hide the cause.
            return logits if self.layers[1].training and len(logits) < 2 else self.layers[1](logits)

    # In evaluation mode, this BatchNorm changes nothing.
    norm = nn.BatchNorm1d(table.shape[1], eps=0.25)
    norm.running_var.fill_(0.75)
    model = Model()
    model.layers = nn.Sequential(nn.Embedding.from_pretrained(table.clone(), freeze=False), norm)
    before = state(model.train(training))
    with torch.set_grad_enabled(tracking):
        loss = evaluate_model(model, X, Y)
        evaluate_model.facts.update(tracked=any(tracked), tracking=torch.is_grad_enabled())
    evaluate_model.facts.update(during=sorted(set(modes)), after=sorted(set(flags(model))))
    evaluate_model.facts.update(is_unchanged=state(model) == before, sizes=sizes)
    return loss


def expect_measured(student, table, ids, Y, training, tracking):
    call = student.probe(measure, table, torch.stack([ids, ids.flip(0)], 1), Y, training, tracking)
    mode, other = ("training", "evaluation") if training else ("evaluation", "training")
    call.setup += f"\nIt is passed in {mode} mode."
    facts = call.facts
    call.require(facts.get("during") != [True], "it ran in training mode", MEASURED_IN_TRAINING)
    call.require(
        facts.get("during") != [False, True], "not all of it ran in evaluation mode", ONE_FLAG_SET
    )
    right = F.cross_entropy(table[ids].double(), Y)
    if not close(call.value, right):
        each, sizes = F.cross_entropy(table[ids], Y, reduction="none"), facts.get("sizes", [])
        in_pieces = {ROWS_LEFT_OUT: 0 < sum(sizes) < len(Y)}
        if sum(sizes) == len(Y):
            in_pieces[UNEQUAL_PIECES] = torch.stack([p.mean() for p in each.split(sizes)]).mean()
        others = losses.cross_entropy_symptoms(table[ids], Y) if len(Y) < 20 else None
        call.expect(right, in_pieces, others)
    call.require(not facts.get("tracked"), "tracking was on while it ran", layers.TRACKING_ON)
    call.require(facts.get("after") != [False, True], "it was left in a mix of modes", ONE_FLAG_SET)
    cause = LEFT_IN_EVALUATION if training else LEFT_IN_TRAINING
    call.require(facts.get("after") == [training], f"it was left in {other} mode", cause)
    before, after = ("on", "off") if tracking else ("off", "on")
    detail = f"tracking was {before} before the call, and {after} after it"
    call.require(facts.get("tracking") is tracking, detail, layers.TRACKING_NOT_RESTORED)
    call.require(facts.get("is_unchanged"), "its state is different afterwards", MODEL_ALTERED)


def test_a_model_in_training_is_measured_in_evaluation_mode(student):
    table = torch.tensor([[2.0, 0, -1], [0.5, 1.5, 3], [-2, 1, 0.25], [1, -1, 4], [0, 2.5, 1]])
    expect_measured(student, table, torch.arange(5), torch.tensor([0, 1, 1, 2, 0]), True, True)


def test_mode_and_tracking_end_as_they_came(student, draw):
    rows, symbols = draw.sizes(2, 4, 9)
    for training, tracking in [(False, True), (True, False), (False, False)]:
        table, Y = draw.normal(rows, symbols), draw.integers(0, symbols, rows)
        expect_measured(student, table, torch.arange(rows), Y, training, tracking)


def test_one_row_is_enough(student, draw):
    expect_measured(student, draw.normal(2, 4), torch.tensor([1]), torch.tensor([0]), True, True)


def test_every_row_of_a_long_list_has_the_same_weight(student):
    # The last rows have a high loss, so dropping or overweighting the last batch is detected.
    table, ids = torch.tensor([[3.0, 0, 1], [-9, 2, 0]]), (torch.arange(4111) > 4100).long()
    expect_measured(student, table, ids, torch.zeros_like(ids), True, True)
