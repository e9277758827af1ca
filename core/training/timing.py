"""How long each stage will take here, from a moment's trial of its real work."""

from collections.abc import Callable

from msgspec.structs import replace

from deceiver.core.compute import Compute, using_threads
from deceiver.core.runs.state import Stage
from deceiver.core.stopwatch import seconds
from deceiver.core.training.loop import Training
from deceiver.core.training.method import Method, Trial
from deceiver.core.training.settings import TrainingConfig
from deceiver.core.training.threads import in_an_operation, while_collecting, while_learning
from deceiver.core.views.fit import GREY, Fit
from deceiver.core.views.fitting import fit_view

_TRIAL_RUN_STEPS = 3000
_EPISODE_STEPS = 2500  # a guess, until the run has played an evaluation


def timed_stages(
    config: TrainingConfig,
    method: Method,
    compute: Compute,
    trial_seconds: float = 0.1,
    fit: Fit | None = None,
) -> list[Stage]:
    """The run's stages, each at its greatest length."""

    def timed(work: Callable[[], object]) -> float:
        return seconds(work, at_least=trial_seconds, rounds=1)[0]

    if not fit:  # of a run that is only planned
        fit = fit_view(config.setup, 0, _TRIAL_RUN_STEPS).fit if config.setup.tries_sprites else GREY
    games, stand_in = config.emulator.games, method.for_a_trial()
    trial = Training(
        replace(config, steps=1000, emulator=replace(config.emulator, games=1)),
        compute,
        stand_in,
        fit._replace(steps=0),
    )
    play, apart = (
        trial.play,
        while_learning(config, compute.threads, cuda=trial.learner.device.type == "cuda"),
    )
    step = timed(lambda: play.step(trial.rng.integers(len(play.action_names), size=1)))
    states = play.replay.gather(play.replay.draw(games, trial.rng))
    with using_threads(in_an_operation(config, compute.threads - apart)):
        act = timed(lambda: trial.learner.values(states)) / games
        updates = max(0, config.steps - config.agent.warmup_steps) / config.agent.update_every_steps
        trial.update()  # the first also prepares the learner
        learning = timed(trial.update) * updates / config.steps
    agent = Stage(
        "agent", config.steps, "steps", act + (max(step / apart, learning) if apart else step + learning)
    )
    with using_threads(in_an_operation(config, compute.threads, large=method.has_large_networks)):
        stages = method.stages(agent, Trial(stand_in.context, timed, step, games * act))
    steps = min(play.time_limit or _EPISODE_STEPS, _EPISODE_STEPS, config.emulator.max_episode_steps)
    episode = steps * (step + act) / min(while_collecting(config, compute.threads) or 1, config.eval.episodes)
    return [*stages, Stage("evaluate", config.evaluations * config.eval.episodes, "games", episode)]
