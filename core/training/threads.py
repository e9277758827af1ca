"""What a run does with its threads in each stage. Games other than Atari's may exist only in its process."""

from deceiver.core.training.settings import TrainingConfig

LEAST_RANDOM_GAMES = 8  # of Atari's, so that random play has enough to share out


def in_an_operation(config: TrainingConfig, threads: int, *, large: bool = False) -> int:
    """How many of `threads` torch may share one operation among, beside a method's `large` networks or not.

    They wait for each other by spinning. Beside one busy process, each operation then lasts a time slice
    of the scheduler's, which is many times what a compact network's should.
    """
    return threads if large or config.agent.network == "paper" else 1


def while_learning(config: TrainingConfig, threads: int, *, cuda: bool) -> int:
    """Each takes one of the run's threads."""
    games = config.emulator.games if config.is_ours else 0
    if cuda:
        return min(threads - 1, games // 2)
    # The paper's network takes so much longer than the games that it has a better use for every core.
    return min(threads // 2, games // 4) if config.agent.network == "compact" else 0


def while_collecting(config: TrainingConfig, threads: int) -> int:
    return threads if config.is_ours and threads > 1 else 0


def while_evaluating(config: TrainingConfig, threads: int) -> int:
    """Each waits in turn for the network, so it takes three to keep two cores busy."""
    episodes = config.eval.episodes
    return min(threads // 2 + 2, episodes) if config.is_ours and min(threads, episodes) > 1 else 0
