"""What an Atari run needs, and making its folder if that fits."""

import math
import shutil
from typing import NamedTuple

from deceiver.core import machine
from deceiver.core.atari.config import FRAME_SHAPE, AtariConfig
from deceiver.core.atari.game_code import game_inputs, refuse_edited
from deceiver.core.atari.games import short_name
from deceiver.core.atari.processes import while_collecting, while_evaluating
from deceiver.core.errors import InputError
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.state import Stage
from deceiver.core.runs.store import check_new_name, create_run, runs_root
from deceiver.generators.settings import CLIPS_IN_A_PART

_FRAME = math.prod(FRAME_SHAPE)
_MB = 10**6

# Peak memory beyond the buffers, from runs on a CPU: the libraries, then each network for each
# sample in its batch.
_LIBRARIES = 700 * _MB
_EMULATOR_PROCESS = 50 * _MB
_AGENT_SAMPLE = {"compact": 0.6 * _MB, "paper": 1.0 * _MB}
_PREDICTOR_SAMPLE = {"compact": 0.6 * _MB, "paper": 35 * _MB}
_DIFFUSION_SAMPLE_PER_CHANNEL = {"compact": 0.15 * _MB, "paper": 4 * _MB}


class Needs(NamedTuple):
    memory_bytes: int
    disk_bytes: int


def needs_of(config: AtariConfig) -> Needs:
    """At the run's peak. Its checkpoints, which hold the replay, are deleted when it finishes."""
    replay = config.replay_capacity * (_FRAME + 32)
    network = config.agent.batch_size * _AGENT_SAMPLE[config.agent.network]
    threads = config.threads or machine.threads()
    processes = while_collecting(config, threads) + while_evaluating(config, threads)  # at most
    libraries = _LIBRARIES + processes * _EMULATOR_PROCESS
    if not config.collects:
        return Needs(int(libraries + replay + network), _checkpoints(config, replay) + 100 * _MB)
    clip, rounds = math.prod(config.clip_shape), config.collect.rounds
    real = 2 * min(config.collect.wanted, config.collect_budget * rounds) * clip
    random = config.collect.source == "random"
    collected = (
        config.predictor.samples * _FRAME if random else min(replay, config.round_step(rounds) * _FRAME)
    )
    # Each stage's own, beside the real clips. A learner's replay stays while the generators train.
    peaks, samples = [collected + 2 * real, replay + network], 0
    if config.method == "deceiver":
        predictor, diffusion = config.predictor, config.diffusion
        samples = config.synthetic.count * clip
        clips = min(diffusion.batch_size, CLIPS_IN_A_PART if diffusion.network == "paper" else math.inf)
        denoiser = (
            clips
            * config.clip_shape[0]
            / 5
            * diffusion.width
            * _DIFFUSION_SAMPLE_PER_CHANNEL[diffusion.network]
        )
        peaks += [
            collected + predictor.batch_size * _PREDICTOR_SAMPLE[predictor.network],
            (0 if random else collected) + denoiser,
            replay + network + samples,
        ]
    memory = libraries + 2 * real + max(peaks)
    weights = 400 * _MB if config.diffusion.network == "paper" else 0
    disk = _checkpoints(config, max(replay, collected) + real) + (real + samples + weights) * rounds
    return Needs(int(memory), int(disk + 100 * _MB))


def _checkpoints(config: AtariConfig, each: int) -> int:
    """There are two, and one's new frames are written before those that they replace are deleted."""
    return 2 * each + min(2 * config.checkpoint.every_steps, config.replay_capacity) * _FRAME


def free_disk_bytes() -> int:
    root = runs_root()
    return shutil.disk_usage(next(path for path in (root, *root.parents) if path.exists())).free


def _check_room(what: str, needed: int, free: int) -> None:
    if needed > free:
        raise InputError(
            f"This run needs {needed / 1e9:,.1f} GB of {what}; {free / 1e9:,.1f} GB are free.",
            "Free some, or lower agent.replay_size, synthetic.count or collect.clips_per_sign.",
        )


def check_machine(config: AtariConfig, run: RunFolder | None = None) -> None:
    """Holds for a resumed `run` too, whose files are on disk already."""
    if run:
        refuse_edited(run, config.game)
    _check_room("memory", needs_of(config).memory_bytes, machine.free_memory_bytes())
    if not config.is_atari:
        from deceiver.core.atari.simulator import open_game

        game = open_game(config)
        game.reset(0)
        game.step(0)
    if config.device == "cuda":
        from deceiver.core.compute import set_up_compute

        set_up_compute(config.device)


def check_fits(config: AtariConfig) -> None:
    check_machine(config)
    _check_room(f"disk in {runs_root()}", needs_of(config).disk_bytes, free_disk_bytes())


def expected_stages(config: AtariConfig) -> list[Stage]:
    """Imports torch and tries each stage for a moment, which takes a few seconds."""
    from deceiver.core.atari.timing import timed_stages
    from deceiver.core.compute import set_up_compute

    return timed_stages(config, set_up_compute(config.device, config.precision, config.threads))


def create_atari_run(config: AtariConfig, name: str | None = None) -> RunFolder:
    """A run for `deceiver.core.jobs.execute`."""
    if name is not None:
        check_new_name(name)
    check_fits(config)
    results = {"env_steps": 0, "updates": 0, "score": None, "score_clipped": None, "weights_sha256": None}
    nothing = {"synthetic": {"generated": 0, "kept": 0}}
    return create_run(
        "atari",
        config,
        seed=config.seed,
        stem=short_name(config.game),
        name=name,
        results=results | nothing,
        inputs=game_inputs(config.game),
    )
