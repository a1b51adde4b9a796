"""Checks of tasks that are classes: handles, and the mistakes that any module can have."""

import pytest

from autograder.curriculum.regions import render_stub
from autograder.curriculum.stubs import render_solution
from tests.custom_units import create_unit, evaluate_answers, get_answer_states

LAYER_LESSON = '''

# %% points=1
class Centre(nn.Module):
    """Subtract a running mean, and scale the result."""

    def __init__(self, dim, momentum=0.5):
        ### BEGIN SOLUTION
        super().__init__()
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.register_buffer("mean", torch.zeros(dim))
        self.after = nn.ModuleList([nn.Identity()])
        ### END SOLUTION

    def forward(self, x):
        ### BEGIN SOLUTION
        if self.training:
            self.mean += self.momentum * (x.detach().mean(0) - self.mean)
        return self.after[0](self.weight * (x - self.mean))
        ### END SOLUTION

    def width(self):
        ### BEGIN SOLUTION
        return len(self.weight)
        ### END SOLUTION
'''
LAYER_CHECKS = '''
pytestmark = task("Centre", gradients=True, without=["batch_norm"])

@mistake
def momentum_reversed(x, momentum):
    """The two weights of the moving average are swapped."""
    return (1 - momentum) * x.mean(0)

def test_task(student):
    layer, x = student.new(2, momentum=0.25), torch.tensor([[2.0, 4], [6, 12]])
    layer.parameter("weight").expect(torch.ones(2))
    layer.buffer("mean").expect(torch.zeros(2))
    layer(x)
    layer.state("mean").expect(torch.tensor([1.0, 2]), momentum_reversed)
    weight, mean = torch.tensor([2.0, 3], requires_grad=True), torch.tensor([1.0, -1])
    layer.set(weight=weight, mean=mean).eval()
    layer(x.requires_grad_()).expect(weight * (x - mean))
    layer.call("width").expect(2)
    layer.parameters().expect({"weight": weight})
'''
REGISTER_BUFFER = 'self.register_buffer("mean", torch.zeros(dim))'
MODULE_MUTATIONS = [
    ("super().__init__()", "pass", "module-not-initialised"),
    ("super().__init__()", "super().__init__", "module-not-initialised"),
    ("nn.Parameter(torch.ones(dim))", "torch.ones(dim)", "tensor-for-parameter"),
    (
        "nn.Parameter(torch.ones(dim))",
        "torch.ones(dim, requires_grad=True)",
        "tensor-for-parameter",
    ),
    ("nn.Parameter(torch.ones(dim))", "nn.Parameter(torch.ones(dim)) * 1", "tensor-for-parameter"),
    (REGISTER_BUFFER, "self.mean = torch.zeros(dim)", "tensor-for-buffer"),
    (REGISTER_BUFFER, "self.mean = nn.Parameter(torch.zeros(dim))", "parameter-for-buffer"),
    (REGISTER_BUFFER, "mean = torch.zeros(dim)", "attribute-missing"),
    (REGISTER_BUFFER, f"{REGISTER_BUFFER}; self.weight = self.weight * 2", "parameter-reassigned"),
    ("nn.ModuleList([nn.Identity()])", "[nn.Identity()]", "modules-in-plain-list"),
    ("self.after[0](", "self.after(", "forward-missing"),
    ("def forward", "def foward", "forward-missing"),
    ("def width", "def size", "attribute-missing"),
    ("self.momentum * (", "(1 - self.momentum) * (", "momentum-reversed"),
    ("(self.weight * (", "(self.weight.detach() * (", "gradient-cut"),
    ("if self.training:", "if x.add_(0.5) is not None:", "input-changed"),
    ("return len(self.weight)", "while True: pass", "time-limit"),
    ("return len(self.weight)", "raise NotImplementedError()", "stub-left"),
    ("return len(self.weight)", "nn.BatchNorm1d(2)(torch.ones(2, 2)); return 2", "banned-builtin"),
    (REGISTER_BUFFER, f"{REGISTER_BUFFER}; nn.BatchNorm1d(2)(torch.ones(2, 2))", "banned-builtin"),
    (
        REGISTER_BUFFER,
        f"{REGISTER_BUFFER}; self.all = [self.weight]; self.view = self.weight[:1] * 2",
        "passed",
    ),
]


@pytest.fixture(scope="module")
def layer_unit(tmp_path_factory):
    return create_unit(tmp_path_factory.mktemp("layer"), LAYER_LESSON, LAYER_CHECKS)


@pytest.mark.parametrize(("old", "new", "state"), MODULE_MUTATIONS)
def test_module_mistake_is_diagnosed(layer_unit, old, new, state):
    solution = render_solution(layer_unit.tasks[0].source)
    assert old in solution
    [result] = evaluate_answers(layer_unit, solution.replace(old, new))
    assert result.state == state, result.message


def test_class_stub_states(layer_unit):
    stub = render_stub(layer_unit.tasks[0].source)
    partial_answer = stub.replace("raise NotImplementedError()", "super().__init__()", 1)
    plain_class = "class Centre:\n    def __init__(self, dim, momentum): self.dim = dim"
    assert get_answer_states(layer_unit, "", stub, partial_answer, plain_class) == [
        "passed",
        "not started",
        "attribute-missing",
        "not-a-module",
    ]


def test_evidence_shows_call_history(layer_unit):
    [result] = evaluate_answers(
        layer_unit, render_solution(layer_unit.tasks[0].source).replace("if self.training", "if 1")
    )
    assert result.evidence.split("\n")[:5] == [
        "model = Centre(dim=2, momentum=0.25)",
        "model(x=<float32 tensor of shape (2, 2)>)",
        "# the check sets weight and mean",
        "model.eval()",
        "model(x=tensor([[ 2.,  4.],",
    ]
