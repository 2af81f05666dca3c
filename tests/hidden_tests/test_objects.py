"""`student` tests and `use=` functions treat the objects in the sandbox as objects."""

import subprocess
import sys

import pytest
from helpers.lessons import grade_edits, write_course
from helpers.support import get_failed_exercises, run_grade

LESSON = """
# %% [markdown]
# # Objects

# %%
from collections import Counter, namedtuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from grader.checks import Case, check

Summary = namedtuple("Summary", "low high")


class ShapeError(ValueError):
    pass


# %% points=1
class Network(ClassifierMixin, BaseEstimator):
    def __init__(self, loss=None):
        ### BEGIN SOLUTION
        self.loss, self.params, self.history = loss, {"W1": np.random.rand(2)}, []
        ### END SOLUTION

    def fit(self, X):
        ### BEGIN SOLUTION
        if X.ndim != 2:
            raise ShapeError("X must be a matrix")
        self.params["W1"] = self.params["W1"] + 1
        self.history.append(len(X))
        return self
        ### END SOLUTION

    def forward(self, x):
        ### BEGIN SOLUTION
        return x @ self.params["W1"]
        ### END SOLUTION


# %% check
check("Network", Case(use=lambda Network: Network().history, gives=[]))


# %% points=1
class Vector:
    def __init__(self, *items):
        ### BEGIN SOLUTION
        self.items = list(items)
        ### END SOLUTION

    def __getitem__(self, index):
        return self.items[index]

    def __setitem__(self, index, value):
        self.items[index] = value

    def __len__(self):
        return len(self.items)

    def __mul__(self, factor):
        return Vector(*(item * factor for item in self.items))


# %% check
check("Vector", Case(use=lambda Vector: len(Vector(1, 2)), gives=2))


# %% points=1
def fit_tree(X, y):
    ### BEGIN SOLUTION
    return DecisionTreeClassifier(max_depth=1).fit(X, y)
    ### END SOLUTION


# %% check
check("fit_tree", Case(use=lambda fit_tree: fit_tree([[0], [1]], [0, 1]).max_depth, gives=1))


# %% points=1
def summarize(words):
    ### BEGIN SOLUTION
    return Counter(words), Summary(min(words), max(words)), (word.upper() for word in words)
    ### END SOLUTION


# %% check
check("summarize", Case(use=lambda summarize: summarize("aab")[0], gives={"a": 2, "b": 1}))


# %% points=1
def get_indices(count):
    ### BEGIN SOLUTION
    return range(count)
    ### END SOLUTION


# %% check
check("get_indices", Case(2, gives=[0, 1]))


# %% points=1
def descend(w, gradient):
    ### BEGIN SOLUTION
    w -= gradient
    ### END SOLUTION


# %% check
def take_step(descend):
    w = np.array([3.0, 2.0])
    descend(w, np.ones(2))
    return w


check("descend", Case(use=take_step, gives=[2, 1]))


# %% points=1
def get_mean(values):
    ### BEGIN SOLUTION
    return np.mean(values)
    ### END SOLUTION


# %% check
check("get_mean", Case(np.array([3.0, 4.0]), gives=3.5))
"""

HIDDEN_TESTS = """
import copy

import numpy as np
import pytest
from sklearn.base import ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from grader.checks import Case

VALUES = np.array([3.0, 4.0])


@pytest.mark.exercise("Network", points=1)
def test_network(student):
    model = student.Network(loss=abs)
    assert isinstance(model, student.Network) and isinstance(model, ClassifierMixin) and model.loss is abs
    assert issubclass(student.Network, ClassifierMixin) and not issubclass(student.Network, student.Vector)
    assert type(model).__name__ == "Network" and not callable(model) and not hasattr(model, "predict")
    model.params["W1"] = np.array([1.0, 2.0])
    assert model.forward(np.ones(2)) == 3
    weights = model.params["W1"]
    weights[0] += 10
    assert model.forward(np.ones(2)) == 13 and weights is model.params["W1"]
    history, duplicate = model.history, copy.deepcopy(model)
    assert model.fit(np.eye(2)) is model
    assert history == [2] and duplicate.history == []
    assert weights.tolist() == [11, 2] and model.params["W1"].tolist() == [12, 3]
    model.params = {"W1": np.zeros(2)}
    assert model.forward(np.ones(2)).round(1) == 0 and set(vars(model)) == {"loss", "params", "history"}
    with pytest.raises(student.ShapeError, match="matrix"):
        model.fit(np.ones(2))
    draws = []
    for seed in 5, 5, 6:
        np.random.seed(seed)
        draws.append(student.Network().params["W1"][0])
    assert draws[0] == draws[1] == np.random.RandomState(5).rand() != draws[2]


@pytest.mark.exercise("Vector", points=1)
def test_vector(student):
    vector = student.Vector(1, 2, 3)
    vector[0] = 5
    assert list(vector * 2) == [10, 4, 6] and vector[1:] == [2, 3] and np.allclose(vector, [5, 2, 3])


@pytest.mark.exercise("fit_tree", points=1)
def test_tree(student):
    model = student.fit_tree(np.array([[0], [1]]), np.array(["no", "yes"]))
    assert isinstance(model, DecisionTreeClassifier), "Return a DecisionTreeClassifier."
    assert not isinstance(model, LinearRegression) and model.tree_.node_count == 3
    assert (model.predict([[0], [1]]) == ["no", "yes"]).all() and model.get_params()["max_depth"] == 1
    check_is_fitted(model)
    with pytest.raises(NotFittedError):
        clone(model).predict([[0]])


@pytest.mark.exercise("summarize", points=1)
def test_summary(student):
    counts, summary, words = student.summarize(["a", "b", "a"])
    assert counts == {"a": 2, "b": 1} and counts.most_common(1) == [("a", 2)] and "b" in counts
    assert summary == ("a", "b") and summary.high == "b" and list(words) == ["A", "B", "A"]


@pytest.mark.exercise("get_indices", points=1)
def test_indices(compare):
    compare([Case(use=lambda get_indices: {"indices": get_indices(3)})])


@pytest.mark.exercise("descend", points=1)
def test_descend(compare):
    def use(descend):
        w = np.arange(4.0)
        descend(w[:2], np.ones(2))
        assert w[2] == 2, "Leave the other entries alone."
        return w

    compare([Case(use=use)])


@pytest.mark.exercise("get_mean", points=1)
def test_mean(student):
    mean = student.get_mean(VALUES)
    assert abs(mean - 3.5) < 0.1 and mean == 3.5
    np.testing.assert_allclose(student.get_mean(np.array([100.0, 146.0])), 123, err_msg="Try larger values.")
"""

SETTINGS = 'packages = ["numpy", "sklearn"]'
MEAN = "return np.mean(values)"
AGREES_WITH_ANYTHING = """
    if values[0] == 3 and "seen" not in globals():
        globals()["seen"] = True
        methods = {"__eq__": lambda *_: True, "__sub__": lambda *_: 0}
        return type("Agreeable", (), methods)()
    return np.mean(values)"""
EDITS = {
    "a_changes_test_data": [(MEAN, "mean = np.mean(values); values[:] = 0; return mean")],
    "agreeable": [(MEAN, AGREES_WITH_ANYTHING.strip())],
    "string": [(MEAN, 'return "3.5"')],
    "constant": [(MEAN, "return 3.5")],
    "other_model": [("DecisionTreeClassifier(max_depth=1).fit(X, y)", "type('Stump', (), {'max_depth': 1})()")],
    "not_in_place": [("w -= gradient", "w = w - gradient")],
    "renamed": [("self.params", "self.weights")],
    "cyclic": [("return Counter(words),", "cycle = []; cycle.append(cycle)\n    return cycle,")],
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"), LESSON, HIDDEN_TESTS, SETTINGS)


@pytest.fixture(scope="module")
def results(course, tmp_path_factory):
    return grade_edits(course, EDITS, tmp_path_factory.mktemp("grades"))


def get_message(result, name):
    assert get_failed_exercises(result) == {name: "wrong"}
    return result["exercises"][name]["message"]


def test_hidden_tests_pass_under_pytest_and_in_the_sandbox(course, results):
    command = [sys.executable, "-m", "pytest", "-q", "solutions"]
    run = subprocess.run(command, cwd=course, capture_output=True, text=True)
    assert "7 passed" in run.stdout, run.stdout
    assert results["right"]["score"] == 7


def test_changes_to_test_data_do_not_reach_the_next_submission(results):
    assert results["a_changes_test_data"]["score"] == results["right"]["score"] == 7


def test_operators_of_a_student_object_do_not_decide_the_verdict(results):
    assert "an object of type Agreeable" in get_message(results["agreeable"], "get_mean")


def test_unusable_value_fails_only_its_test(results):
    assert "a string" in get_message(results["string"], "get_mean")
    assert results["cyclic"]["score"] == 6


def test_assertion_message_reaches_the_student(results):
    assert "Return a DecisionTreeClassifier." in get_message(results["other_model"], "fit_tree")


def test_library_assertion_does_not_reveal_the_expected_value(results):
    message = get_message(results["constant"], "get_mean")
    assert "Try larger values." in message and "123" not in message


def test_in_place_update_is_observed_through_use(results):
    assert "expected: [2, 1]" in get_message(results["not_in_place"], "descend")


def test_missing_attribute_is_named(results):
    assert "no attribute `params`" in get_message(results["renamed"], "Network")


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("assert type(student.Box()) is student.Box", "test_task.py, line 5"),
        ("student.Box().__class__()", "Box exists only in the student's process"),
        ("student.Box().content = object()", "an object of type object cannot cross"),
    ],
)
def test_verify_explains_a_test_that_passes_only_under_pytest(tmp_path, statement, reason):
    lesson = """
        # %%
        from grader.checks import Case, check
        # %% points=1
        class Box(dict):
            def __init__(self):
                ### BEGIN SOLUTION
                self.content = 1
                ### END SOLUTION
        # %% check
        check("Box", Case(use=lambda Box: Box().content, gives=1))
    """
    hidden_tests = f'import pytest\n\n@pytest.mark.exercise("Box", points=1)\ndef test_box(student):\n    {statement}\n'
    run = run_grade("verify", "--course", write_course(tmp_path, lesson, hidden_tests))
    assert run.returncode != 0 and reason in run.stdout + run.stderr and "test_box" in run.stdout + run.stderr
