"""Every setting of every kind of run tells arms apart, unless it is listed here."""

from contextlib import suppress

import pytest

from deceiver.core.errors import InputError
from deceiver.core.jobs import execute
from deceiver.core.mario.learners.run import agent_config, create_agent_run
from deceiver.core.mario.level_files import BUNDLED_LEVELS
from deceiver.core.reports.arms import deciding_traits, into_arms, telling_keys
from deceiver.core.reports.mario import AgentResult
from deceiver.core.reports.standings import standings_of
from deceiver.core.runs.comparison import INCIDENTAL, grouped
from deceiver.core.runs.kinds import KINDS, kind_called
from deceiver.core.runs.listing import read_entry
from deceiver.core.runs.metrics import read_metrics
from deceiver.core.runs.store import create_run
from deceiver.core.settings import describe, flatten, resolve

HARMLESS = {
    "atari": {
        "seed",
        "threads",
        "device",
        "cuda_graph",
        "checkpoint.every_steps",
        "checkpoint.every_seconds",
    },
    "mario-gan": {"seed", "threads", "checkpoint_steps"},
    "mario-agent": {"seed", "threads"},
    "mario-deep": {"seed", "threads"},
}
# A run that uses every setting, and the one that its arm is named after.
BASES = {
    "atari": ({}, "method"),
    "mario-agent": ({}, "agent"),
    "mario-deep": ({"source": "real+gan"}, "source"),
}


def with_another_value(schema, base, key):
    value = flatten(resolve(schema, base))[key]
    others = [value + "x"] if isinstance(value, str) else [not value, value + 1, value * 2, value / 2]
    for other in [*describe(schema)[key].choices, *others, 0.5]:
        with suppress(InputError):
            if flatten(config := resolve(schema, base, {key: other}))[key] != value:
                return config
    return None


@pytest.mark.parametrize("kind", KINDS)
def test_every_setting_tells_runs_apart_unless_it_is_harmless(kind):
    schema, (base, head) = kind_called(kind).schema, BASES.get(kind, ({}, None))
    assert INCIDENTAL & describe(schema).keys() == HARMLESS[kind]

    def made(config):
        run = create_run(kind, config, seed=0, stem="run")
        return AgentResult(run, config, deciding_traits(run, config, ()) if head else {}, [], {})

    first = made(resolve(schema, base, {"seed": 7}))
    for key in describe(schema):
        if (config := with_another_value(schema, base, key)) is None:
            assert key in HARMLESS[kind]
            continue
        pair, expected = [first, made(config)], 1 if key in HARMLESS[kind] else 2
        assert len(grouped([read_entry(each.run) for each in pair])) == expected, key
        if head:
            assert len(into_arms(pair, head, telling_keys(pair), {})) == expected, key


def test_mario_arms_are_measured_over_all_their_iterations_and_told_by_their_checkpoints():
    level = BUNDLED_LEVELS / "canyon.txt"
    changes = [{"iterations": 1}, {"iterations": 5}, {"iterations": 5, "checkpoints": False}]
    runs = [create_agent_run(agent_config({"levels": str(level)} | change)) for change in changes]
    for run in runs:
        execute(run)
    distances = [read_metrics(run.metrics_path)["train/distance"].values for run in runs]
    standings = standings_of(runs)
    assert [score.value for score in standings.scores] == pytest.approx([sum(d) / len(d) for d in distances])
    assert standings.scores[0].value != standings.scores[1].value
    assert standings.scores[2].arm == "approx-q iterations=5 checkpoints=false"
    assert standings.verdicts[0].endswith("They are not level: 5 iterations against 1.")
