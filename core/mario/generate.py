"""Generate a level: join searched segments, and prove the whole as it will be read from its file."""

import time
from dataclasses import dataclass, replace

import numpy as np

from deceiver.core.errors import InputError, JobError
from deceiver.core.mario.design.gan import LevelGan, load_gan
from deceiver.core.mario.design.segments import Goal, Segment, SegmentSearch, segment_widths
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import HAZARD_PER_COLUMN, count
from deceiver.core.mario.levels.text import IS_VGLC, Format, format_level, parse_level
from deceiver.core.mario.request import Request
from deceiver.core.mario.solver import Solution, solve
from deceiver.generators.latent_search import Method

SEGMENT_BUDGET = 800  # latents
ATTEMPTS = 3
PREFERENCE_WEIGHT = 0.25
# The solver replays up to this many earlier segments with each candidate. A level of up to one more is
# thus played whole, which makes its count of jumps exact, and a wider one still takes linear time.
REPLAYED_SEGMENTS = 8


@dataclass(frozen=True)
class Generated:
    level: Level
    proof: Solution
    request: Request
    seed: int
    gan: str
    text_format: Format
    repaired_tiles: int
    latents_tried: int
    seconds: float

    @property
    def got(self) -> dict[str, float]:
        counts = count(self.level.tiles)
        return {
            "difficulty": round(counts.hazard / HAZARD_PER_COLUMN / self.level.columns, 3),
            "gaps": counts.gaps,
            "enemies": counts.enemies,
            "jumps": int(self.proof.end.state.jumps),
            "coins": counts.coins,
            "pipes": counts.pipes,
        }

    @property
    def misses(self) -> list[str]:
        """The parts of the request that this level, the nearest found, does not meet."""
        return self.request.misses(self.got)

    @property
    def is_bare(self) -> bool:
        """Whether it has under half of the usual things that were left open, as from an untrained GAN."""
        usual, got = self.request.preferences(), self.got
        return not self.request.asked and sum(got[name] for name in usual) < sum(usual.values()) / 2 - 2


def generate(
    seed: int,
    request: Request | None = None,
    gan: LevelGan | None = None,
    *,
    text_format: Format = Format.VGLC,
    method: Method = "cma",
    budget: int = SEGMENT_BUDGET,
    attempts: int = ATTEMPTS,
) -> Generated:
    """The same arguments give the same level. It is always proved; see `misses` for what it lacks."""
    if seed < 0:
        raise InputError(f"The seed cannot be {seed}.", "Give a whole number from 0 up.")
    began, request, gan = time.perf_counter(), request or Request(), gan or load_gan()
    rng = np.random.default_rng(seed)
    # A GAN that knows only the corpus's symbols then gives the same level in both formats.
    vglc_only = text_format == Format.VGLC or bool(IS_VGLC[gan.alphabet].all())
    found: list[Generated] = []
    tried = 0
    for _ in range(attempts):
        segments, latents = _join_segments(request, gan, vglc_only, method, budget, rng)
        tried += latents
        if not segments:
            continue
        text = format_level(Level(np.hstack([segment.tiles for segment in segments])), text_format)
        level = parse_level(text, f"level-{seed}")
        if (proof := solve(level)).solved:
            repaired = sum(segment.repaired for segment in segments)
            found.append(Generated(level, proof, request, seed, gan.name, text_format, repaired, 0, 0.0))
            if not found[-1].misses:
                break
    if not found:
        raise JobError(
            f"The GAN {gan.name!r} gave no playable level for seed {seed}, in {tried:,} tries.",
            "Train it for longer, or on levels that can be finished.",
        )
    return replace(min(found, key=_shortfall), latents_tried=tried, seconds=time.perf_counter() - began)


def _shortfall(generated: Generated) -> float:
    got, asked = generated.got, generated.request.asked
    return sum(abs(got[name] - asked[name]) / max(asked[name], 1) for name in generated.misses)


def _join_segments(
    request: Request, gan: LevelGan, vglc_only: bool, method: Method, budget: int, rng: np.random.Generator
) -> tuple[list[Segment], int]:
    """The segments, or none at a dead end, and the number of latents tried."""
    widths, preferences = segment_widths(request.width), request.preferences()
    wanted = preferences | request.targets()
    segments: list[Segment] = []
    tried, retreats = 0, 2 + len(widths) // 8
    while len(segments) < len(widths):
        left = len(widths) - len(segments)
        goals = {name: _goal(amount, left, name in preferences, rng) for name, amount in wanted.items()}
        earlier = [segment.tiles for segment in segments[-REPLAYED_SEGMENTS:]]
        before = np.hstack([np.empty((gan.rows, 0), np.uint8), *earlier])
        search = SegmentSearch(gan, before, widths[len(segments)], left == 1, goals, vglc_only)
        tried += search.run(method, budget, rng)
        if search.best:
            segments.append(search.best)
            wanted = {name: amount - search.best.amounts[name] for name, amount in wanted.items()}
        elif segments and retreats:
            dropped, retreats = segments.pop(), retreats - 1
            wanted = {name: amount + dropped.amounts[name] for name, amount in wanted.items()}
        else:
            return [], tried
    return segments, tried


def _goal(remaining: float, segments_left: int, is_preference: bool, rng: np.random.Generator) -> Goal:
    """One segment's part of what remains. It is drawn at random, so that a level has calm and busy stretches.

    Early segments may stray from their part, since later ones make up for it.
    """
    total = max(round(remaining), 0)
    part = (rng.binomial(total, 1 / segments_left) + total / segments_left) / 2
    slack = 1.0 if is_preference or segments_left > 2 else 0.5
    low, high = np.ceil(part - slack), min(np.floor(part + slack), total + is_preference)
    return Goal(low, max(high, low), PREFERENCE_WEIGHT if is_preference else 1.0)
