"""Mario's kinds of run."""

from deceiver.core.mario.deep import run as deep
from deceiver.core.mario.design import run as design
from deceiver.core.mario.drafts import AgentDraft, GanDraft
from deceiver.core.mario.learners import run as learners
from deceiver.core.runs.kinds import Kind, Needs
from deceiver.core.settings import resolve


def _agent_needs(config: learners.AgentConfig) -> Needs:
    """With full tables, at the moment that they are saved."""
    return Needs(
        3 * 10**8 + 600 * config.max_states, 10**6 + 250 * config.max_states + 700 * config.iterations
    )


def _deep_needs(config: deep.DeepConfig) -> Needs:
    """A step in the replay takes about 410 bytes, and three times that while it is saved."""
    replay = 410 * config.agent.replay_rows * config.play.games
    return Needs(7 * 10**8 + 3 * replay, 2 * 10**7 + 2 * replay)


GAN = Kind(
    design.GanConfig,
    "deceiver.core.mario.design.job:train_gan",
    lambda layer: resolve(design.GanConfig, layer),
    design.create_gan_run,
    GanDraft,
    lambda config: Needs(10**9, 10**8),
    design.gan_inputs,
    design.kept_inputs,
    sources=("corpus",),
)
AGENT = Kind(
    learners.AgentConfig,
    "deceiver.core.mario.learners.job:train_agent",
    learners.agent_config,
    learners.create_agent_run,
    AgentDraft,
    _agent_needs,
    learners.agent_inputs,
    learners.kept_inputs,
    sources=("levels",),
    bases=("agent",),
)
DEEP_AGENT = Kind(
    deep.DeepConfig,
    "deceiver.core.mario.deep.job:train_deep",
    deep.deep_config,
    deep.create_deep_run,
    lambda: AgentDraft(deep.DEEP),
    _deep_needs,
    deep.deep_inputs,
    deep.kept_inputs,
    sources=("source", "levels", "gan", "eval.levels"),
    bases=("source",),
    timer=lambda: lambda config, _: config.steps * deep.STEP_SECONDS,
)
