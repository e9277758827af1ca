"""A replay buffer that gives Stable-Baselines3's DQN a share of synthetic samples."""

import warnings
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

from deceiver.agents.mixing import synthetic_count
from deceiver.agents.replay import STACK
from deceiver.core.api.augmenter import Augmenter
from deceiver.core.errors import InputError, JobError
from deceiver.core.methods.experience import Experience

_MOST_REWARDED, _MOST_ROWS = 5000, 20_000  # copied for a fit: of each sign, and of any kind


class SyntheticReplayBuffer(NStepReplayBuffer):
    """`weight` of each batch comes from `augmenter`, which is fitted on this buffer after `fit_after` steps.

    If that gives no samples, it tries again after as many more. One that is fitted already is used as it is.
    Real samples span `n_steps`, and synthetic ones a single step. Both are discounted by `gamma`.
    """

    def __init__(
        self,
        buffer_size: int,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        *arguments: Any,
        augmenter: Augmenter | None = None,
        fit_after: int = 50_000,
        weight: float = 0.1,
        n_steps: int = 1,
        gamma: float | None = None,
        **options: Any,
    ) -> None:
        shape = observation_space.shape or ()
        if observation_space.dtype != np.uint8 or len(shape) != 3 or shape[0] != STACK:
            raise InputError(
                f"The observations are {observation_space}.",
                "Deceiver needs stacks of four grey uint8 frames: use WarpFrame, then VecFrameStack(env, 4).",
            )
        if not isinstance(action_space, spaces.Discrete):
            raise InputError(f"The actions are {action_space}.", "Deceiver needs Discrete ones.")
        if options.get("optimize_memory_usage"):
            raise InputError("optimize_memory_usage loses each episode's last frame.", "Turn it off.")
        if n_steps < 1 or (n_steps > 1 and gamma is None):
            raise InputError(
                f"n_steps is {n_steps}. It must be at least 1, and more need the model's discount.",
                "Give the same gamma to the model and in replay_buffer_kwargs.",
            )
        options |= {"n_steps": n_steps, "gamma": 1.0 if gamma is None else gamma}
        super().__init__(buffer_size, observation_space, action_space, *arguments, **options)
        if not 0 <= weight <= 1 or fit_after < 1:
            raise InputError("weight must be from 0 to 1, and fit_after at least 1.")
        self.augmenter, self.fit_after, self.weight = augmenter or Augmenter(), fit_after, weight
        self._steps = self._tried_at = self._batches = 0

    def add(self, *arguments: Any, **options: Any) -> None:
        super().add(*arguments, **options)
        self._steps += self.n_envs

    def experience(self) -> Experience:
        """The most rewarded of the stored steps, and an even spread of the others."""
        rewards = self.rewards[: self.size()].ravel()
        order = np.argsort(rewards, kind="stable")
        extremes = np.concatenate([order[:_MOST_REWARDED], order[-_MOST_REWARDED:]])
        spread = np.arange(0, len(rewards), len(rewards) // _MOST_ROWS + 1)
        rows = np.divmod(np.union1d(extremes[rewards[extremes] != 0], spread), self.n_envs)
        terminal = self.dones[rows] * (1 - self.timeouts[rows])
        return Experience.from_transitions(
            self.observations[rows],
            self.actions[rows],
            self.rewards[rows],
            self.next_observations[rows],
            terminal,
        )

    def _fit(self, experience: Experience) -> str:
        """Why there are no samples, if so. That must not cost the caller their training."""
        if not self.augmenter.can_fit(experience):
            return f"Too few rewards in {self._steps:,} steps for synthetic samples."
        try:
            self.augmenter.fit(experience)
        except (JobError, FloatingPointError) as error:
            return str(error)
        return ""

    def _synthetic(self) -> Experience | None:
        if self.augmenter.samples is None and self._steps >= self._tried_at + self.fit_after:
            self._tried_at = self._steps
            if shortfall := self._fit(self.experience()):
                warnings.warn(f"{shortfall}\nTraining goes on with real samples alone.", stacklevel=1)
        samples = self.augmenter.samples
        if samples is not None and samples.clips.shape[1:] != (STACK + 1, *self.obs_shape[1:]):
            raise InputError(
                f"The augmenter's clips have the shape {samples.clips.shape[1:]}.",
                f"Fit it on single steps between states of shape {self.obs_shape}.",
            )
        return samples

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> ReplayBufferSamples:
        """The synthetic samples come last."""
        count = synthetic_count(self._batches, batch_size, self.weight) if self._synthetic() else 0
        self._batches += 1
        real = super().sample(batch_size - count, env)
        if self.n_steps == 1:
            real = real._replace(discounts=None)  # which leaves the discount to the model
        if not count:
            return real
        batch = self.augmenter.draw(count, gamma=1.0)
        columns: tuple[Any, ...] = (
            self._normalize_obs(batch.states, env),
            batch.actions[:, None],
            self._normalize_obs(batch.next_states, env),
            1 - batch.discounts[:, None],
            self._normalize_reward(batch.returns[:, None], env),
            np.full((count, 1), self.gamma),
        )
        pairs: Any = zip(real, map(self.to_torch, columns), strict=True)
        return ReplayBufferSamples(
            *(torch.cat([own, made.to(own.dtype)]) for own, made in pairs if own is not None)
        )
