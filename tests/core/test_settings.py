from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deceiver.core.errors import InputError
from deceiver.core.methods.config import PRESETS, RunConfig, run_config
from deceiver.core.runs.kinds import KINDS, kind_called
from deceiver.core.settings import describe, flatten, parse_assignments, read_layer, resolve

CLEAN = 'method = "none"\n\n[agent]\ngamma = 0.9\ndouble = true\n'


def configured(*assignments):
    return run_config(parse_assignments(assignments))


def test_set_wins_over_the_file_which_wins_over_the_preset(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('preset = "paper"\nsteps = 7\nagent.gamma = 0.5\n')
    config = run_config({"steps": "9"}, files=[file])
    assert (config.steps, config.agent.gamma, config.agent.batch_size) == (9, 0.5, 32)


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("steps=1e6", 1_000_000),
        ("steps = 100_000", 100_000),
        ("agent.double=True", True),
        ("Agent.Learning-Rate=3e-4", 3e-4),
        ("method='None'", "none"),
        ("synthetic.threshold=1", 1.0),
        ("synthetic.threshold=AUTO", "auto"),
    ],
)
def test_values_as_people_type_them(assignment, value):
    (key,) = parse_assignments([assignment])
    found = flatten(configured(assignment))[key]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("agent.gama=1", "agent.gamma"),
        ("threshold=0.5", "synthetic.threshold"),
        ("agent=3", "agent.network"),
        ("steps", "KEY=VALUE"),
        ("steps=1.5", "steps cannot be '1.5'"),
        ("steps=true", "a whole number"),
        ("synthetic.weight=1.5", "at most 1"),
        ("synthetic.weight=nan", "synthetic.weight cannot be 'nan'"),
        ("checkpoint.every_seconds=inf", "cannot be 'inf'"),
        ("method=mixup", "one of .*oversample"),
        ("preset=../smoke", "smoke, quick"),
    ],
)
def test_a_wrong_setting_is_named(assignment, message):
    with pytest.raises(InputError, match=message):
        configured(assignment)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(describe(RunConfig))) | st.text(),
    st.text() | st.from_regex(r"[-+]?[0-9_.e]+", fullmatch=True),
)
def test_any_assignment_gives_a_config_that_can_be_stored_or_a_message(key, value):
    with suppress(InputError):
        config = configured(f"{key}={value}")
        assert msgspec.toml.decode(msgspec.toml.encode(config), type=RunConfig) == config


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "# My run\n\n\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("agent", "Agent").replace("gamma", "GAMMA").replace("none", "None"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / "a.toml").write_bytes(text.encode())
    config = run_config(files=[tmp_path / "a.toml"])
    assert (config.method, config.agent.gamma, config.agent.double) == ("none", 0.9, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (("My run\n" + CLEAN).encode(), "line 1"),
        (CLEAN.encode("utf-16")[:-1], "not whole UTF-16"),
        ('levels = ["a", "Höhle"]'.encode("cp1252"), "sets levels to text that is not UTF-8"),
        (b"seed = 1\nSeed = 2\n", "seed twice"),
        (b"#" * 5_000_000, "larger than"),
    ],
    ids=["title", "torn", "cp1252", "twice", "huge"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"a.toml.*{message}"):
        read_layer(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("encoding", "name"), [("utf-16", "Höhle"), ("cp1252", "cave"), ("utf-8", "H\ufffdhle")]
)
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_values_are_read_exactly_whatever_the_comments_hold(tmp_path, encoding, name, line_end):
    lines = ["# Höhle – “1”", f'levels = "{name}"  # é', "discount = nan"]
    (tmp_path / "a.toml").write_bytes(line_end.join(lines).encode(encoding))
    assert str(read_layer(tmp_path / "a.toml")) == str({"levels": name, "discount": float("nan")})


@pytest.mark.parametrize("preset", PRESETS)
def test_a_stored_config_resolves_to_itself(tmp_path, preset):
    config = run_config({"preset": preset, "game": "boxing"})
    (tmp_path / "config.toml").write_bytes(msgspec.toml.encode(config))
    assert resolve(RunConfig, read_layer(tmp_path / "config.toml")) == config
    with pytest.raises(InputError, match="sets every key"):
        run_config({"preset": PRESETS[PRESETS.index(preset) - 1]}, files=[tmp_path / "config.toml"])


def test_the_paper_preset_holds_the_papers_tables():
    values = flatten(run_config({"preset": "paper"}))
    assert values.items() >= {
        *{
            "steps": 2_000_000,
            "agent.learning_rate": 1e-4,
            "agent.batch_size": 32,
            "agent.gamma": 0.99,
        }.items(),
        *{"agent.replay_size": 100_000, "synthetic.count": 20_000, "agent.epsilon_final": 0.1}.items(),
        *{
            "agent.warmup_steps": 30_000,
            "agent.update_every_steps": 4,
            "agent.target_every_steps": 5000,
        }.items(),
        *{
            "eval.episodes": 50,
            "eval.every_steps": 50_000,
            "agent.loss": "squared",
            "agent.n_step": 1,
        }.items(),
        *{
            "agent.double": False,
            "agent.duelling": False,
            "agent.action_gap": 0,
            "agent.cooldown_share": 0,
        }.items(),
        *{"diffusion.epochs": 140, "diffusion.learning_rate": 2e-4, "collect.clips_per_sign": 2000}.items(),
        *{
            "predictor.learning_rate": 1e-5,
            "predictor.samples": 100_000,
            "diffusion.sampler": "ancestral",
        }.items(),
    }
    games = ("boxing", "riverraid", "pong", "breakout")
    thresholds = [run_config({"preset": "paper", "game": game}).synthetic.threshold for game in games]
    assert thresholds == [0.9, 0.85, 0.8, 0.8]


def test_the_manual_lists_every_setting_with_each_presets_value():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
    presets = [flatten(run_config({"preset": preset})) for preset in PRESETS]
    presets.append(flatten(run_config({"view": "pixels"})))
    for key, setting in describe(RunConfig).items():
        values = " | ".join(str(preset[key]).lower() for preset in presets)
        assert f"| `{key}` | {values} | {setting.description} |" in page


def test_a_description_is_the_same_beside_a_types_own_limits():
    class Config(msgspec.Struct):
        share: Annotated[float, msgspec.Meta(ge=0), msgspec.Meta(description="A share.")] = 0.5

    assert describe(Config)["share"].description == "A share."


@pytest.mark.parametrize("kind", KINDS)
def test_every_number_has_a_limit(kind):
    for setting in describe(kind_called(kind).schema).values():
        if "number" in setting.accepts:
            with pytest.raises(InputError, match=f"{setting.key} cannot be"):
                setting.check("1e30")
