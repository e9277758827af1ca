"""A run that trains the deep agent: its settings, and the levels and the GAN that it keeps."""

from typing import Annotated, Literal, NamedTuple, get_args

from msgspec import Meta, Struct

from deceiver.core.mario.design.gan import GAN_FILE, LevelGan, load_gan, read_gan
from deceiver.core.mario.learners.run import LEVELS_FILE, Share
from deceiver.core.mario.level_files import BUNDLED_LEVELS, read_levels
from deceiver.core.mario.levels.level import Level, digest_of, packed, unpacked
from deceiver.core.runs.files import load_tree, save_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.inputs import Inputs, digest_of_arrays
from deceiver.core.runs.store import create_run
from deceiver.core.settings import Layer, resolve

KIND, DEEP = "mario-deep", "deep"
STEP_SECONDS = 3e-5
MOST_REPLAYED = 10_000_000  # steps, which take 4 GB
GENERATED_TESTS, FIRST_TEST_SEED = 20, 10**6

Source = Literal["one-real", "real", "gan", "real+gan", "edge"]
SOURCES: tuple[str, ...] = get_args(Source)
_OF_THE_GAN = ("gan", "roughen")
_IGNORED = {"one-real": _OF_THE_GAN, "real": _OF_THE_GAN, "gan": ("levels",), "edge": ("levels",)}


class Learner(Struct, frozen=True, forbid_unknown_fields=True):
    width: Annotated[int, Meta(ge=8, le=4096, description="Units in the first hidden layer.")] = 256
    depth: Annotated[int, Meta(ge=1, le=8, description="Hidden layers. Later ones are half as wide.")] = 3
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="AdamW's step size.")] = 1e-3
    cooldown_share: Annotated[
        Share, Meta(description="Last share of the run over which the step size falls to 0.")
    ] = 0.7
    weight_decay: Annotated[Share, Meta(description="As in AdamW.")] = 0.1
    gamma: Annotated[float, Meta(ge=0, lt=1, description="Discount per step.")] = 0.97
    n_step: Annotated[int, Meta(ge=1, le=32, description="Rewards summed before bootstrapping.")] = 2
    action_gap: Annotated[float, Meta(ge=0, lt=1, description="Advantage learning's α.")] = 0.5
    batch_size: Annotated[int, Meta(ge=16, le=8192, description="Samples in an update.")] = 512
    updates: Annotated[int, Meta(ge=1, le=64, description="Updates after each step of all games.")] = 1
    target_updates: Annotated[int, Meta(ge=1, le=10**12, description="Updates between target copies.")] = 25
    replay_rows: Annotated[
        int, Meta(ge=64, le=MOST_REPLAYED, description="Steps of each game in the replay.")
    ] = 256


class Practice(Struct, frozen=True, forbid_unknown_fields=True):
    games: Annotated[int, Meta(ge=8, le=4096, description="Games at once.")] = 512
    hold_ticks: Annotated[int, Meta(ge=1, le=8, description="Ticks for which an action is held.")] = 3
    epsilon: Annotated[Share, Meta(description="The share of random moves in the boldest game.")] = 0.2
    tile_reward: Annotated[Share, Meta(description="For each tile of new ground. Dying costs 1.")] = 0.015
    idle_cost: Annotated[Share, Meta(description="For each step that reaches no new ground.")] = 0.03
    on_route: Annotated[Share, Meta(description="The share of starts that lie on the solver's route.")] = 0.8
    retry: Annotated[
        Share, Meta(description="The chance that a death is played again from shortly before.")
    ] = 0.75


class Testing(Struct, frozen=True, forbid_unknown_fields=True):
    levels: Annotated[str, Meta(description="A file or a folder. Empty generates 20 levels.")] = ""
    times: Annotated[int, Meta(ge=1, le=1000, description="Evaluations, the last of the final weights.")] = 10
    episodes: Annotated[int, Meta(ge=1, le=1000, description="On each level.")] = 1


class DeepConfig(Struct, frozen=True, forbid_unknown_fields=True):
    source: Annotated[Source, Meta(description="What it trains on. Giving levels changes it.")] = "gan"
    levels: Annotated[str, Meta(description="The real levels. Empty stands for the bundled ones.")] = ""
    gan: Annotated[str, Meta(description="A train-gan run. Empty stands for the bundled GAN.")] = ""
    roughen: Annotated[Share, Meta(description="The share of GAN levels that are broken up at random.")] = 0.5
    steps: Annotated[int, Meta(ge=1, le=10**11, description="Decisions, summed over games.")] = 36_000_000
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="Fixes the whole run.")] = 0
    threads: Annotated[int, Meta(ge=1, le=256, description="CPU threads.")] = 1
    agent: Learner = Learner()
    play: Practice = Practice()
    eval: Testing = Testing()

    def __post_init__(self) -> None:
        if self.agent.replay_rows * self.play.games > MOST_REPLAYED:
            raise ValueError(f"agent.replay_rows times play.games can be at most {MOST_REPLAYED:,}")

    def uses(self, key: str) -> bool:
        return key not in _IGNORED.get(self.source, ())


def deep_config(layer: Layer) -> DeepConfig:
    """Given levels are trained on unless `source` says otherwise. What it ignores keeps its default."""
    implied = {"source": "real+gan" if layer.get("gan") else "real"} if layer.get("levels") else {}
    whole = resolve(DeepConfig, implied, layer)
    return resolve(DeepConfig, implied, {key: value for key, value in layer.items() if whole.uses(key)})


class Material(NamedTuple):
    real: list[Level]  # empty if the source has none
    tests: list[Level]
    gan: LevelGan


def _gather(config: DeepConfig) -> Material:
    from deceiver.core.mario.generate import generate

    real = read_levels(config.levels or BUNDLED_LEVELS) if config.uses("levels") else []
    gan = load_gan(config.gan or None)
    if config.eval.levels:
        return Material(real, read_levels(config.eval.levels), gan)
    return Material(real, [generate(FIRST_TEST_SEED + n).level for n in range(GENERATED_TESTS)], gan)


def _keep(run: RunFolder, material: Material) -> None:
    material.gan.save(run.path / GAN_FILE)
    save_tree(run.path / LEVELS_FILE, {"real": packed(material.real), "tests": packed(material.tests)})


def create_deep_run(config: DeepConfig, name: str | None = None) -> RunFolder:
    """A run that `jobs.execute` carries out. Bad levels are refused before any folder is made."""
    material = _gather(config)
    run = create_run(KIND, config, seed=config.seed, stem=DEEP, name=name)
    _keep(run, material)
    return run


def _inputs(config: DeepConfig, real: list[Level], tests: list[Level], gan: LevelGan | None) -> Inputs:
    inputs = {"levels": digest_of(real)} if config.uses("levels") else {}
    if gan and config.uses("gan"):
        inputs["gan"] = digest_of_arrays([gan.alphabet, *(gan.weights[name] for name in sorted(gan.weights))])
    return inputs | ({"eval.levels": digest_of(tests)} if config.eval.levels else {})


def deep_inputs(config: DeepConfig) -> Inputs:
    real = read_levels(config.levels or BUNDLED_LEVELS) if config.uses("levels") else []
    tests = read_levels(config.eval.levels) if config.eval.levels else []
    return _inputs(config, real, tests, load_gan(config.gan or None) if config.uses("gan") else None)


def kept_inputs(run: RunFolder) -> Inputs:
    return _inputs(run.config(DeepConfig), *material_of(run)) if (run.path / LEVELS_FILE).exists() else {}


def material_of(run: RunFolder) -> Material:
    """The run keeps its own copies, so it resumes the same when the originals have moved or changed."""
    config = run.config(DeepConfig)
    if not (run.path / LEVELS_FILE).exists():
        _keep(run, _gather(config))
    tree = load_tree(run.path / LEVELS_FILE)
    gan = read_gan(run.path / GAN_FILE, config.gan or "bundled")
    return Material(unpacked(tree["real"]), unpacked(tree["tests"]), gan)
