"""RLSum: a small neural network that scores actions without computing their summaries.

It is trained by synchronous advantage actor-critic (A2C). The paper uses the asynchronous form
(A3C), whose result depends on timing; here a seed always gives the same policy.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict
from weakref import WeakKeyDictionary

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.artifacts import Artifact, Stored, name_of
from subtab_cli.errors import UsageError
from subtab_cli.explore.tour.operators import MOST_CONDITIONS, Origin
from subtab_cli.explore.tour.pipeline import Action, Pipeline
from subtab_cli.notes import working
from subtab_cli.options.summarize import OPERATORS, TRAINING_STEPS
from subtab_cli.results import Result
from subtab_cli.table.scans.fingerprint import VERSION, Fingerprint, other_data

#: Units in the one hidden layer.
HIDDEN = 32
#: How many inputs `_describe` and `observe` compute for an action, besides the one-hot ones.
_MOVE_INPUTS, _PIPELINE_INPUTS = 8, 4
#: The inputs that every table has. A one-hot input for each attribute follows them.
COMMON_INPUTS = _PIPELINE_INPUTS + _MOVE_INPUTS + len(OPERATORS)

#: Episodes that run side by side, and the steps that each takes between two updates.
ENVIRONMENTS, INTERVAL = 8, 5
#: An action affects few later steps, so a higher discount factor would mostly add variance.
DISCOUNT = 0.6
#: The weight of A2C's entropy term, and Adam's step size. Chosen by experiment.
ENTROPY_BONUS, LEARNING_RATE = 0.01, 0.02
#: Training gives no weight near this, so a file with a larger one is damaged.
_LARGEST_WEIGHT = 1e9

#: A network's parameters by name, as in `shapes`.
Network = dict[str, Floats]

#: The cache of `_describe`.
_described: WeakKeyDictionary[Origin, Floats] = WeakKeyDictionary()


def shapes(inputs: int) -> dict[str, tuple[int, ...]]:
    return {"hidden": (inputs, HIDDEN), "bias": (HIDDEN,), "out": (HIDDEN,), "direct": (inputs,)}


def forward(network: Network, inputs: Floats) -> Floats:
    """One output for each row of inputs, from a ReLU layer and a linear skip connection.

    It uses only operators, so that it runs on NumPy's arrays and on autograd's.
    """
    hidden = inputs @ network["hidden"] + network["bias"]
    return (hidden * (hidden > 0)) @ network["out"] + inputs @ network["direct"]


def observe(pipeline: Pipeline, actions: Sequence[Action]) -> Floats:
    """The network's inputs, one row for each action. All are roughly of unit size."""
    described = {
        origin: _describe(origin, pipeline) for origin in {each.origin for each in actions}
    }
    moves = np.array([described[each.origin][each.at] for each in actions])
    segments = [each.move.segments for each in actions]
    unseen = np.array(
        [1 - len(pipeline.described.intersection(own)) / len(own) for own in segments]
    )
    weight, fullness = pipeline.weights[2], moves[:, 0]
    now = [2 * unseen - 1, 2 * unseen * fullness, unseen * weight, np.full(len(moves), weight)]
    return np.hstack([np.transpose(now), moves])


def _describe(origin: Origin, pipeline: Pipeline) -> Floats:
    """For each move of a segment, the inputs that do not depend on the steps taken."""
    if origin not in _described:
        space, statistics = origin.space, origin.statistics
        uniformity = pipeline.scales.uniformity.z(float(statistics.uniformity[0]))
        of_segment = [
            uniformity / 2,
            math.log(origin.size / space.full_size) / 2,
            2 * len(origin.conditions) / MOST_CONDITIONS - 1,
            float(np.abs(statistics.vectors).sum()),
        ]
        width = _MOVE_INPUTS + len(OPERATORS) + len(space.items.names)
        lines = np.zeros((len(origin.moves), width))
        for line, move in zip(lines, origin.moves, strict=True):
            spread = 0.0 if move.column is None else statistics.spreads[0, move.column]
            count = len(move.segments)
            line[:_MOVE_INPUTS] = move.fullness, count / space.k, 1 / count, spread, *of_segment
            line[_MOVE_INPUTS + OPERATORS.index(move.operator)] = 1
            if move.column is not None:
                line[_MOVE_INPUTS + len(OPERATORS) + move.column] = 1
        _described[origin] = lines
    return _described[origin]


class _SavedActor(TypedDict):
    hidden: list[list[float]]
    bias: list[float]
    out: list[float]
    direct: list[float]


class _SavedPolicy(TypedDict):
    version: int
    fingerprint: str
    attributes: list[str]
    weights: str
    actor: _SavedActor
    curve: list[float]


POLICY = Artifact("policy", _SavedPolicy, VERSION)


@dataclass(frozen=True, eq=False)
class Policy(Result, view="summarize.PolicyView"):
    """A trained actor network, which picks the action with the highest score.

    `weights` names the utility's weights in training. `curve` is the mean utility of a step in each
    tenth of the training.
    """

    fingerprint: str
    attributes: tuple[str, ...]
    weights: str
    actor: Network
    curve: tuple[float, ...]

    def __call__(self, pipeline: Pipeline, actions: Sequence[Action]) -> Action:
        return actions[int(forward(self.actor, observe(pipeline, actions)).round(9).argmax())]

    def over(self, attributes: Sequence[str]) -> "Policy":
        """This policy for other attributes. Any that it was not trained on get weight 0."""
        known = {name: at for at, name in enumerate(self.attributes, COMMON_INPUTS)}
        lines = [*range(COMMON_INPUTS), *(known.get(name, -1) for name in attributes)]
        actor = dict(self.actor)
        for name in ("hidden", "direct"):
            actor[name] = np.concatenate([actor[name], 0 * actor[name][:1]])[lines]
        return Policy(self.fingerprint, tuple(attributes), self.weights, actor, self.curve)

    def document(self) -> dict[str, Any]:
        """The content of the policy's file, besides its kind and version."""
        actor = {name: values.tolist() for name, values in self.actor.items()}
        return {**vars(self), "actor": actor}

    def save(self, path: str | Path) -> None:
        """Write the policy to a file. An existing file is replaced only if it is a policy."""
        POLICY.save(path, self.document())

    @classmethod
    def load(cls, source: Stored, fingerprint: Fingerprint) -> "Policy":
        """Read a policy, and raise if it was trained on other data."""
        with POLICY.opened(source) as saved:
            name, attributes = Path(name_of(source)), tuple(saved["attributes"])
            verified = fingerprint.check(name, saved)
            if not verified and {*attributes} - {*fingerprint.table.names}:
                raise other_data(name)
            wanted = shapes(COMMON_INPUTS + len(attributes)).items()
            actor = {key: _finite(saved["actor"].get(key), shape) for key, shape in wanted}
        return cls(saved["fingerprint"], attributes, saved["weights"], actor, (*saved["curve"],))


def _finite(values: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(values, float)
    if array.shape != shape or not (np.abs(array) < _LARGEST_WEIGHT).all():
        raise ValueError("its network has the wrong shape or wrong numbers")
    return array


@dataclass(frozen=True)
class _Experience:
    """One transition. `inputs` are the actor's, and `state` and `following` the critic's."""

    inputs: Floats
    chosen: int
    reward: float
    state: Floats
    #: None if the episode ended.
    following: Floats | None


class _Environment:
    """Runs episodes one after another, each from the first step of `start`."""

    def __init__(self, start: Pipeline, length: int) -> None:
        self.start, self.length = start, length
        self._enter(start.rewound(1))

    def _enter(self, pipeline: Pipeline) -> None:
        self.pipeline, self.actions = pipeline, pipeline.open_actions()
        if not self.actions or len(pipeline.steps) >= self.length:
            self.pipeline = self.start.rewound(1)
            self.length = max(self.start.settings["horizon"], 2)
            self.actions = self.pipeline.open_actions()
        self.inputs = observe(self.pipeline, self.actions)
        common = self.inputs[:, :COMMON_INPUTS]
        self.state = np.concatenate([common.mean(axis=0), common.max(axis=0)])

    def step(self, actor: Network, rng: np.random.Generator) -> _Experience:
        pipeline, inputs, state = self.pipeline, self.inputs, self.state
        # The Gumbel-max trick draws an action from the softmax of the scores.
        chosen = int((forward(actor, inputs) + rng.gumbel(size=len(inputs))).argmax())
        reward = pipeline.take(self.actions[chosen]).utility
        self._enter(pipeline)
        return _Experience(
            inputs, chosen, reward, state, self.state if self.pipeline is pipeline else None
        )


def train(
    start: Pipeline, attributes: int, episodes: int | None
) -> tuple[Network, tuple[float, ...]]:
    """The actor, and the mean reward in each tenth of the training. `start` must have actions."""
    try:
        from autograd import grad
        from autograd.misc.optimizers import adam
    except ImportError:
        raise UsageError("training needs autograd; install subtab with its extra `rl`") from None

    rng = np.random.default_rng(abs(start.settings["seed"]))
    length = max(start.settings["horizon"], 2)
    actions = TRAINING_STEPS if episodes is None else episodes * (length - 1)
    updates = max(1, actions // (ENVIRONMENTS * INTERVAL))
    # The first episodes differ in length, so that each batch mixes early and late steps.
    lengths = np.linspace(2, length, ENVIRONMENTS).astype(int).tolist()
    environments = [_Environment(start, each) for each in lengths]
    rewards: list[float] = []

    def gradient(networks: list[Network], _update: int) -> Any:
        batch = [each.step(networks[0], rng) for _ in range(INTERVAL) for each in environments]
        rewards.append(float(np.mean([each.reward for each in batch])))
        return grad(_loss)(networks, batch, _returns(networks[1], batch))

    untrained = [_network(COMMON_INPUTS + attributes, rng), _network(2 * COMMON_INPUTS, rng)]
    with working("training a policy", lambda: len(rewards) / updates):
        actor, _ = adam(gradient, untrained, num_iters=updates, step_size=LEARNING_RATE)
    tenths = np.array_split(rewards, min(10, updates))
    return actor, tuple(round(float(tenth.mean()), 4) for tenth in tenths)


def _network(inputs: int, rng: np.random.Generator) -> Network:
    """An untrained network. Its output is always 0, so the first actions are uniformly random."""
    network: Network = {name: np.zeros(shape) for name, shape in shapes(inputs).items()}
    network["hidden"] = rng.normal(0, COMMON_INPUTS**-0.5, network["hidden"].shape)
    return network


def _returns(critic: Network, batch: Sequence[_Experience]) -> Floats:
    """One-step temporal-difference targets: the reward plus the next state's discounted value."""
    later = [0 if each.following is None else forward(critic, each.following) for each in batch]
    return np.array([each.reward for each in batch]) + DISCOUNT * np.array(later)


def _loss(networks: list[Network], batch: Sequence[_Experience], returns: Floats) -> Any:
    """The A2C loss: the critic's squared error, the policy gradient term and the entropy bonus."""
    import autograd.numpy as anp
    from autograd.tracer import getval

    actor, critic = networks
    errors = returns - forward(critic, np.array([each.state for each in batch]))
    advantages = getval(errors) - getval(errors).mean()
    advantages /= advantages.std() + 1e-6
    # A log-softmax over each state's actions. The actions of all states are concatenated, and row i
    # of `member` marks those of state i.
    counts = np.array([len(each.inputs) for each in batch])
    starts = counts.cumsum() - counts
    member = np.repeat(np.eye(len(batch)), counts, axis=1)
    scores = forward(actor, np.vstack([each.inputs for each in batch]))
    scores = scores - np.maximum.reduceat(getval(scores), starts).repeat(counts)
    logs = scores - anp.log(member @ anp.exp(scores)) @ member
    taken = logs[starts + [each.chosen for each in batch]]
    entropy = -anp.sum(anp.exp(logs) * logs) / len(batch)
    return anp.mean(errors**2 - advantages * taken) - ENTROPY_BONUS * entropy
