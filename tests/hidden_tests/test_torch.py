"""Tensors and modules. torch is optional: these tests run only after `pip install -e ".[torch]"`."""

from importlib.util import find_spec

import pytest
from helpers.lessons import grade_edits, write_course
from helpers.support import get_failed_exercises

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="torch is not installed")

LESSON = """
# %% [markdown]
# # Tensors

# %%
import torch

from grader.checks import Case, check


# %% points=2
def softmax(scores):
    ### BEGIN SOLUTION
    return torch.softmax(scores, dim=-1)
    ### END SOLUTION


# %% check
check("softmax", Case(torch.zeros(2, requires_grad=True), gives=torch.tensor([0.5, 0.5])))


# %% points=3
class Network(torch.nn.Module):
    def __init__(self):
        ### BEGIN SOLUTION
        super().__init__()
        self.hidden, self.output = torch.nn.Linear(30, 8), torch.nn.Linear(8, 1)
        ### END SOLUTION

    def forward(self, x):
        ### BEGIN SOLUTION
        return self.output(self.hidden(x).tanh())
        ### END SOLUTION


# %% check
check("Network", Case(use=lambda Network: Network()(torch.ones(4, 30)).shape, gives=(4, 1)))

# %% points=1
### BEGIN SOLUTION
torch.manual_seed(3)
weights = torch.nn.Linear(4, 2).weight
### END SOLUTION

# %% check
check("weights")
"""

HIDDEN_TESTS = """
import pytest
import torch

from grader.checks import Case

X = torch.linspace(-3, 3, 150).reshape(5, 30)


@pytest.mark.exercise("softmax", points=1)
def test_values(compare):
    compare([Case(X), Case(X.clone().requires_grad_()), Case(X.double()), Case(X.bfloat16())])


@pytest.mark.exercise("softmax", points=1)
def test_gradient(compare):
    def use(softmax):
        scores = X.clone().requires_grad_()
        softmax(scores * 2)[:, -1].sum().backward()
        return scores.grad

    compare([Case(use=use)])


@pytest.mark.exercise("Network", points=1)
def test_seeded_layer(compare):
    def use(Network):
        torch.manual_seed(1)
        return Network()(X), torch.rand(2)

    compare([Case(use=use)])


@pytest.mark.exercise("Network", points=1)
def test_training(compare):
    def use(Network):
        torch.manual_seed(2)
        network = Network()
        optimizer = torch.optim.SGD(network.parameters(), lr=0.01, foreach=False)
        for _ in range(3):
            optimizer.zero_grad()
            loss = (network(X) ** 2).mean()
            loss.backward()
            optimizer.step()
        return loss.item(), network.state_dict()

    compare([Case(use=use)])


@pytest.mark.exercise("Network", points=1)
def test_structure(student):
    network = student.Network()
    assert isinstance(network, torch.nn.Module) and isinstance(network.hidden, torch.nn.Linear)
    with torch.no_grad():
        network.output.weight.zero_()
        network.output.bias.fill_(2)
        assert network(X).numpy().tolist() == [[2]] * 5


@pytest.mark.exercise("weights", points=1)
def test_weights(compare):
    compare()
"""

SOFTMAX = "torch.softmax(scores, dim=-1)"
EDITS = {
    "by_hand": [(SOFTMAX, "scores.exp() / scores.exp().sum(-1, keepdim=True)")],
    "wrong_axis": [(SOFTMAX, "torch.softmax(scores, dim=0)")],
    "detached": [(SOFTMAX, f"{SOFTMAX}.detach()")],
    "wrong_activation": [(".tanh()", ".relu()")],
}


def test_tensors_and_modules_are_graded(tmp_path):
    course = write_course(tmp_path / "course", LESSON, HIDDEN_TESTS, 'packages = ["numpy", "torch"]')
    results = grade_edits(course, EDITS, tmp_path)
    scores = {student: result["score"] for student, result in results.items()}
    assert scores == {"right": 6, "by_hand": 6, "wrong_axis": 4, "detached": 5, "wrong_activation": 4}
    assert get_failed_exercises(results["wrong_activation"]) == {"Network": "wrong"}
