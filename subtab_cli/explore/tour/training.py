"""Training RLSum: advantage actor-critic, with many environments stepped side by side.

The paper's workers update one network whenever each is ready. Here they update it together, so
that a seed gives one policy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.errors import UsageError
from subtab_cli.explore.tour.episode import Walk
from subtab_cli.explore.tour.policy import COMMON_INPUTS, Network, forward, observe, shapes
from subtab_cli.notes import working

#: By default, training takes as many episodes as hold so many actions.
ACTIONS = 2400
ENVIRONMENTS = 8
#: The steps that each environment takes between two updates.
INTERVAL = 5
#: A step's worth to the steps after it fades fast, and a long view would only add noise.
DISCOUNT = 0.6
ENTROPY_BONUS = 0.01
LEARNING_RATE = 0.02


@dataclass(frozen=True)
class _Experience:
    inputs: Floats
    chosen: int
    reward: float
    state: Floats
    #: None if the episode ended.
    following: Floats | None


class _Environment:
    """Episode after episode from the first step of a walk."""

    def __init__(self, start: Walk, length: int) -> None:
        self.start, self.length = start, length
        self._enter(start.rewound(1))

    def _enter(self, walk: Walk) -> None:
        self.walk, self.actions = walk, walk.open_actions()
        if not self.actions or len(walk.steps) >= self.length:
            self.walk, self.length = self.start.rewound(1), max(self.start.settings.horizon, 2)
            self.actions = self.walk.open_actions()
        self.inputs = observe(self.walk, self.actions)
        common = self.inputs[:, :COMMON_INPUTS]
        self.state = np.concatenate([common.mean(axis=0), common.max(axis=0)])

    def step(self, actor: Network, draw: np.random.Generator) -> _Experience:
        walk, inputs, state = self.walk, self.inputs, self.state
        chosen = int((forward(actor, inputs) + draw.gumbel(size=len(inputs))).argmax())
        reward = walk.take(self.actions[chosen]).utility
        self._enter(walk)
        return _Experience(inputs, chosen, reward, state, self.state if self.walk is walk else None)


def train(start: Walk, attributes: int, episodes: int | None) -> tuple[Network, tuple[float, ...]]:
    """The actor, and the mean reward in each tenth of the training. `start` must have actions."""
    try:
        from autograd import grad
        from autograd.misc.optimizers import adam
    except ImportError:
        raise UsageError("training needs autograd; install subtab with its extra `rl`") from None

    draw = np.random.default_rng(abs(start.settings.seed))
    length = max(start.settings.horizon, 2)
    actions = ACTIONS if episodes is None else episodes * (length - 1)
    updates = max(1, actions // (ENVIRONMENTS * INTERVAL))
    # First episodes of different lengths keep the environments out of step.
    lengths = np.linspace(2, length, ENVIRONMENTS).astype(int).tolist()
    environments = [_Environment(start, each) for each in lengths]
    rewards: list[float] = []

    def gradient(networks: list[Network], _update: int) -> Any:
        batch = [each.step(networks[0], draw) for _ in range(INTERVAL) for each in environments]
        rewards.append(float(np.mean([each.reward for each in batch])))
        return grad(_loss)(networks, batch, _returns(networks[1], batch))

    untrained = [_network(COMMON_INPUTS + attributes, draw), _network(2 * COMMON_INPUTS, draw)]
    with working("training a policy", lambda: len(rewards) / updates):
        actor, _ = adam(gradient, untrained, num_iters=updates, step_size=LEARNING_RATE)
    tenths = np.array_split(rewards, min(10, updates))
    return actor, tuple(round(float(tenth.mean()), 4) for tenth in tenths)


def _network(inputs: int, draw: np.random.Generator) -> Network:
    """It gives 0 for everything, so the first actions are uniformly random."""
    network: Network = {name: np.zeros(shape) for name, shape in shapes(inputs).items()}
    network["hidden"] = draw.normal(0, COMMON_INPUTS**-0.5, network["hidden"].shape)
    return network


def _returns(critic: Network, batch: Sequence[_Experience]) -> Floats:
    later = [0 if each.following is None else forward(critic, each.following) for each in batch]
    return np.array([each.reward for each in batch]) + DISCOUNT * np.array(later)


def _loss(networks: list[Network], batch: Sequence[_Experience], returns: Floats) -> Any:
    import autograd.numpy as anp
    from autograd.tracer import getval

    actor, critic = networks
    errors = returns - forward(critic, np.array([each.state for each in batch]))
    advantages = getval(errors) - getval(errors).mean()
    advantages /= advantages.std() + 1e-6
    # All states' actions stand in one column, and a line of `member` picks out one state's.
    counts = np.array([len(each.inputs) for each in batch])
    starts = counts.cumsum() - counts
    member = np.repeat(np.eye(len(batch)), counts, axis=1)
    scores = forward(actor, np.vstack([each.inputs for each in batch]))
    scores = scores - np.maximum.reduceat(getval(scores), starts).repeat(counts)
    logs = scores - anp.log(member @ anp.exp(scores)) @ member
    taken = logs[starts + [each.chosen for each in batch]]
    entropy = -anp.sum(anp.exp(logs) * logs) / len(batch)
    return anp.mean(errors**2 - advantages * taken) - ENTROPY_BONUS * entropy
