"""The models that `fit` is given, and a wrapper that notes how they are called."""

from contextlib import suppress

import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

from autograder.authoring import probe
from autograder.authoring.batches import four_runs
from autograder.authoring.descent import finding_from, gradient_log


@probe
def noting(network, note):
    """The network, in a module that calls `note(module, ids, logits)` after each forward pass."""

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, ids):
            logits = self.network(ids)
            note(self, ids, logits)
            return logits

    return Model()


@probe
def score_table(X, Y):
    """Each row has logits of its own, at first all 0, so they show what that row was taught."""
    rows, symbols = len(X), int(Y.max()) + 1

    class Table(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = nn.Parameter(torch.zeros(rows, symbols))
            self.bias = nn.Parameter(torch.zeros(symbols))

        def forward(self, ids):
            return self.table[ids[:, 0]] + self.bias

    return Table()


@probe
def watch_clearing(param, facts):
    """Adding gradients up is fine for as long as the parameter has not been updated from them."""
    seen = {"weights": param.detach().clone(), "stale": False}

    def before(_gradient):
        is_held = param.grad is not None and bool(param.grad.any())
        seen["stale"] = is_held and not torch.equal(param, seen["weights"])

    def after(_param):
        facts["uncleared"] |= seen["stale"]
        seen["weights"] = param.detach().clone()

    param.register_hook(before)
    param.register_post_accumulate_grad_hook(after)


@probe
def watch_the_loop(fit, X, Y, steps, generator):
    """model starts in evaluation mode, and has a row of logits for each row of X."""
    facts, network = fit.facts, score_table(X, Y)
    facts.update(sizes=[], modes=[], uncleared=False, copied=False, idle_step=False)

    def note(called, ids, logits):
        facts["sizes"].append(len(ids))
        facts["copied"] |= called is not model
        training = all(part.training for part in called.modules())
        if logits.requires_grad:
            logits.register_hook(lambda _gradient: facts["modes"].append(training))

    def note_step(*_):
        facts["idle_step"] |= not any(p.grad is not None and p.grad.any() for p in params)

    model, params = noting(network, note).eval(), list(network.parameters())
    for param in params:
        watch_clearing(param, facts)
    with register_optimizer_step_pre_hook(note_step):
        fit(model, X, Y, steps, generator)
    facts["left_training"] = any(part.training for part in model.modules())
    return params


@probe
def follow_the_gradients(fit, X, Y, steps, generator):
    model, events = score_table(X, Y), set()
    with gradient_log(events):
        fit(model, X, Y, steps, generator)
    return finding_from(events)


@probe
def learn_the_language(fit, X, Y, steps, generator):
    """model is a small MLP with BatchNorm. The rows are sorted."""
    network = nn.Sequential(
        *(nn.Embedding(8, 8), nn.Flatten(), nn.Linear(16, 64, bias=False)),
        *(nn.BatchNorm1d(64), nn.Tanh(), nn.Linear(64, 8)),
    )
    # Small logits take longer to grow, which exposes a learning rate that is too low.
    network.register_forward_hook(lambda _network, _ids, logits: logits / 4)
    batches, heads = [], []

    def note(called, ids, _logits):
        batches.append(ids.clone())
        heads.append(called.network[-1].weight.detach().clone())

    model = noting(network, note)
    fit(model, X, Y, steps, generator)
    contexts = [(8 * ids[:, 0] + ids[:, 1]).unique().tolist() for ids in batches[:: steps // 100]]
    fit.facts.update(
        sizes=[len(ids) for ids in batches],
        contexts=contexts,
        left_training=any(part.training for part in model.modules()),
        # How far a weight of the head travelled, on average.
        travel=torch.stack(heads).diff(dim=0).abs().mean((1, 2)).sum().item() if heads else 0.0,
    )
    return network.eval()(torch.cartesian_prod(torch.arange(8), torch.arange(8)))


@probe
def first_batches(fit, X, Y, steps, seed):
    """Started twice with one generator, then with an equal one, then another."""

    class Enough(BaseException):
        pass

    def run(generator):
        rows = []

        def note(_called, ids, _logits):
            rows.append(ids[:, 0].tolist())
            if len(rows) == 8:
                raise Enough

        with suppress(Enough):
            fit(noting(score_table(X, Y), note), X, Y, steps, generator)
        return rows

    return four_runs(fit, run, seed)
