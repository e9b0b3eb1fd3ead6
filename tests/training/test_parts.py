"""Losses, optimizers and schedules: the shipped ones, the manual's, and a user's own."""

import math
import re
import sys
from collections import deque
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
import torch
from ruamel.yaml import YAML

from pipeline.config import parts
from pipeline.config.parts import why_steps_depend_on_epochs
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus
from pipeline.data.settings import NumberSettings
from pipeline.training.answering import predict_all
from pipeline.training.job import start_learning
from tests.support import ROOT, asked, learning, manuals_parts, params, question_set, recipe
from tests.training.test_loop import CORPUS, assert_same_run, train


@pytest.fixture
def add_part(monkeypatch):
    """Makes a module a part, as a file at this path would be."""
    added, shipped = {}, parts.available

    def add(path, code="", **names):
        _, package, name = path.removesuffix(".py").split("/")
        module = ModuleType(f"pipeline.{package}.{name}")
        vars(module).update(names)
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
        added.setdefault(package, []).append(name)

    monkeypatch.setattr(parts, "available", lambda kind: [*shipped(kind), *added.get(kind, [])])
    yield add
    parts._answer.cache_clear()
    parts._part.cache_clear()


@pytest.fixture
def add_method(add_part):
    """Adds the part `mine`, whose one method is this function without `self`."""

    def add(package, function):
        kind = {"losses": "Loss", "optimizers": "Optimizer", "schedules": "Schedule"}[package]
        method = "build" if kind == "Optimizer" else "__call__"
        code = f"from pipeline.training.interface import {kind}\n"
        code += f"class Mine({kind}):\n    {method} = staticmethod(function)"
        add_part(f"pipeline/{package}/mine.py", code, function=function)

    return add


@torch.no_grad()
def test_hard_em_takes_each_questions_likeliest_label_and_marginal_their_sum():
    def loss(step, **training):
        learner, batches = learning(CORPUS, training=training)
        (batch,) = batches.load([batches.derivable])
        return learner.network.eval(), batch, learner.loss(batch, step).item()

    network, batch, marginal = loss(1)
    reading = network.read(batch.inputs)
    choice = network.chooser(torch.cat([reading.passage_vector, reading.question_vector], 1))
    chances = [[] for _ in batch.rows]
    for at, (head, labels) in enumerate(zip(network.heads, batch.labels, strict=True)):
        given = head.log_likelihood(reading, labels).exp()
        for row, label in labels.real.nonzero().tolist():
            chances[row].append((choice[row].softmax(0)[at] * given[row, label]).item())
    summed, hard = (np.mean([-math.log(of(own)) for own in chances]) for of in (sum, max))
    assert hard > summed + 0.1
    assert marginal == pytest.approx(summed, rel=1e-5)
    assert loss(1, loss="hard_em")[2] == pytest.approx(hard, rel=1e-5)
    late = {"loss": "hard_em", "epochs": 2, "options": {"hard_em": {"start": 0.5}}}
    assert [loss(step, **late)[2] for step in (3, 4)] == pytest.approx([summed, hard], rel=1e-5)


def test_adamw_follows_its_formula():
    options = {"adamw": {"weight_decay": 3.0}}
    learner, batches = learning(CORPUS, training={"optimizer": "adamw", "options": options})
    weight, rate = learner.named["chooser.0.weight"], learner.settings.learning_rate
    expected, mean, square = weight.detach().double(), 0, 0
    for step, batch in enumerate(batches.load(batches.shuffled(16, 0, 1)), start=1):
        learner.step(batch, step)
        gradient = weight.grad.double()
        mean, square = 0.8 * mean + 0.2 * gradient, 0.999 * square + 0.001 * gradient**2
        change = mean / (1 - 0.8**step) / ((square / (1 - 0.999**step)).sqrt() + 1e-7)
        expected = expected * (1 - rate * 3.0) - rate * change
    assert torch.allclose(weight.double(), expected, atol=1e-6)


@pytest.mark.parametrize("floor", [0, 0.25])
def test_after_the_warm_up_cosine_is_torchs_annealing(floor):
    training = {"decay": "cosine", "warmup_steps": 2, "options": {"cosine": {"floor": floor}}}
    learner, batches = learning(CORPUS, training=training | {"epochs": 3, "learning_rate": 1e-3})
    reference = torch.optim.SGD([torch.zeros(1)], 1e-3)
    annealing = torch.optim.lr_scheduler.CosineAnnealingLR(reference, 7, floor * 1e-3)
    expected, found = [5e-4, 1e-3], []
    for _ in range(7):
        expected += annealing.get_last_lr()
        reference.step()
        annealing.step()
    (batch,) = batches.load([batches.derivable[:1]])
    for step in range(1, 10):
        learner.step(batch, step)
        found += [group["lr"] for group in learner.optimizer.param_groups]
    assert found == pytest.approx(expected)


class Restless(torch.optim.Optimizer):
    """Keeps something of each kind, in each place, and all of it moves the weights."""

    def __init__(self, groups):
        super().__init__(groups, {"scale": 1.0, "squash": torch.tanh})
        self.steps, self.norms, self.drift = 0, deque(maxlen=2), np.ones(2, np.float32)
        self.shared, self.first = torch.zeros((), dtype=torch.float64), self.param_groups[0]

    @torch.no_grad()
    def step(self):
        self.steps += 1
        self.drift = self.drift * np.float32(0.9)
        self.norms.append(self.first["params"][0].grad.norm().item())
        self.shared += 0.1
        for group in self.param_groups:
            group["scale"] *= 0.9
            for weight in group["params"]:
                new = {"average": weight.grad.clone(), "seen": [], "total": self.shared}
                state = self.state[weight] = self.state[weight] or new
                state["average"].lerp_(weight.grad + 0.01 * torch.randn_like(weight), 0.5)
                state["seen"].append((self.steps, None))
                size = group["scale"] * float(self.drift[0]) * state["total"].item()
                size *= (1 + sum(self.norms)) * self.steps / len(state["seen"]) ** 2
                weight -= self.first["lr"] * size * group["squash"](state["average"])


class Lookahead(torch.optim.Optimizer):
    def __init__(self, groups):
        self.inner, self.steps = torch.optim.RMSprop(groups, momentum=0.5), 0
        super().__init__(self.inner.param_groups, {})
        self.slow = {w: w.detach().clone() for group in groups for w in group["params"]}

    @torch.no_grad()
    def step(self):
        self.inner.step()
        self.steps += 1
        for weight, slow in self.slow.items() if self.steps % 3 == 0 else ():
            weight.copy_(slow.lerp_(weight, 0.5))


@pytest.mark.parametrize("optimizer", ["sgd", Restless, Lookahead, torch.optim.NAdam])
def test_a_users_optimizer_resumes_to_the_same_bytes(tmp_path, add_part, add_method, optimizer):
    if optimizer == "sgd":
        add_part("pipeline/optimizers/mine.py", manuals_parts()["pipeline/optimizers/sgd.py"])
    else:
        add_method("optimizers", optimizer)
    training = {"optimizer": "mine", "epochs": 2, "decay": "cosine", "checkpoint_seconds": 99}
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", observe=lambda state: state.step == 2, **training)
    resumed, whole = (train(tmp_path / name, **training) for name in ("broken", "whole"))
    assert resumed.state["resumed_from_steps"] == [2]
    assert resumed.tensors.keys() == whole.tensors.keys()
    assert_same_run(resumed, whole)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (lambda weight: SimpleNamespace(count=1), "a value of type SimpleNamespace"),
        (lambda weight: [torch.Generator()], "a value of type Generator"),
        (lambda weight: weight.detach(), "a view of another tensor"),
        (lambda weight: torch.zeros(4).chunk(2), "a view of another tensor"),
    ],
)
def test_what_a_checkpoint_cannot_hold_is_refused_wherever_it_is_kept(value, message):
    learner, _ = learning(CORPUS)
    optimizer, weight = learner.optimizer, learner.weights[0]
    for place in (vars(optimizer), optimizer.param_groups[0], optimizer.state[weight]):
        place["mine"] = value(weight)
        with pytest.raises(UserError, match=f"the optimizer Adam, which keeps {message}"):
            learner.tensors()
        del place["mine"]


@pytest.mark.parametrize(
    ("package", "function", "message"),
    [
        ("losses", lambda given, progress: None, "each of the 2 questions, and returned NoneType"),
        ("losses", lambda given, progress: given.by_head(), r"returned torch.Size\(\[2, 4\]\)"),
        ("optimizers", lambda groups: torch.optim.SGD, "must return a torch.optim.Optimizer"),
        ("schedules", lambda progress: None, "at least 0, and returned None at step 1"),
        ("schedules", lambda progress: -0.5, "at least 0, and returned -0.5 at step 1"),
    ],
)
def test_a_wrong_result_names_its_part(add_method, package, function, message):
    add_method(package, function)
    with pytest.raises(UserError, match=f"pipeline.{package}.mine .*{message}"):
        learner, batches = learning(CORPUS, training={parts.KINDS[package].key: "mine"})
        learner.step(next(batches.load([batches.derivable[:2]])), 1)


@pytest.mark.parametrize(
    "result", ["None", "[Found(0.1, 0, 1)]", "[(Decimal(1), 0, 1)]", "[Found(Decimal(1), 0, 99)]"]
)
def test_a_wrong_result_names_its_extractor(add_part, result):
    code = "from decimal import Decimal\nfrom pipeline.data.extractors import Extractor, Found\n"
    code += f"class Mine(Extractor):\n    def __call__(self, text): return {result}"
    add_part("pipeline/extractors/mine.py", code)
    with pytest.raises(UserError, match=r"pipeline.extractors.mine must return a list of `Found`"):
        examples_of(CORPUS, NumberSettings(tokens="kept", extractor="mine"))


@pytest.mark.parametrize(
    ("training", "why"),
    [
        ({"loss": "hard_em", "optimizer": "adamw", "warmup_steps": 5}, None),
        ({"decay": "cosine"}, "the schedule `cosine`"),
        ({"loss": "hard_em", "options": {"hard_em": {"start": 0.1}}}, "the loss `hard_em`"),
        ({"optimizer": "mine"}, "the optimizer `mine`"),
    ],
)
def test_a_part_depends_on_the_runs_length_unless_it_says_otherwise(add_part, training, why):
    code = "from pipeline.optimizers.adam import Adam\nclass Mine(Adam): ..."
    add_part("pipeline/optimizers/mine.py", code)
    found = why_steps_depend_on_epochs(recipe(training=training))
    assert found == (why and f"{why} depends on the run's length")


EXAMPLES = re.findall(
    r"`(pipeline/\S+\.py)`:\s+```python.*?```yaml\n(.*?)```",
    (ROOT / "docs/extending.md").read_text(),
    re.S,
)
OWN = [
    asked("A dozen hens, a pair of geese and 7 ducks came.", "number", "14", name="sum"),
    asked("The gate is open.", "span", "yes", question="Can we pass?", name="yes"),
]


def test_the_manual_has_an_example_of_each_kind():
    assert sorted(path.split("/")[1] for path, _ in EXAMPLES) == sorted(parts.KINDS)


@pytest.mark.parametrize(("path", "lines"), EXAMPLES, ids=[path for path, _ in EXAMPLES])
def test_an_example_of_the_manual_learns_and_answers(add_part, path, lines):
    add_part(path, manuals_parts()[path])
    values, added = params(), YAML(typ="safe").load(lines)
    for section, entries in added.items():
        values[section] |= entries
    values["profiles"]["demo"]["overrides"] = {
        "network": {"hidden": 16, "dropout": 0},
        "training": {"precision": "fp32", "warmup_steps": 2},
    }
    ((model, entry),), project = added["models"].items(), Project.of(values, "demo")

    def trained(parameters):
        corpus = Corpus.of([*OWN, *CORPUS.questions[:4]])
        questions = question_set(corpus, NumberSettings(**parameters.numbers))
        learner, batches = start_learning(parameters, questions, 0, torch.device("cpu"))
        (batch,) = batches.load([batches.derivable])
        losses = [learner.step(batch, step).item() for step in range(1, 9)]
        assert len(predict_all(learner.network, batches)) == len(corpus.questions)
        return losses, {batches.examples[row].question.query_id for row in batch.rows}

    losses, labelled = trained(project.parameters(model))
    assert losses[-1] < losses[0] and losses != trained(project.parameters(entry["base"]))[0]
    assert ("yes" in labelled, "sum" in labelled) == ("yes_no" in path, "dozens" in path)
