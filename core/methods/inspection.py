"""An Atari run's samples and predictor, read as they appear and ready for trying thresholds on."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from deceiver.agents.sprites.layout import SPRITE_SHAPE, is_sprites
from deceiver.core.errors import InputError, damaged
from deceiver.core.games.names import game_names
from deceiver.core.methods.clips.outputs import Clips, HeldOut, Integers, Outputs, Samples, Tradeoff
from deceiver.core.methods.clips.settings import SIGNS
from deceiver.core.runs.curves import Curve
from deceiver.core.runs.files import load_tree
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.listing import Stamp, stamp
from deceiver.core.views.artist import Artist
from deceiver.core.views.frames import is_vector

MODELS = {"shared": 0} | {name: sign for sign, name in SIGNS.items()}  # each one's sign of reward


def _preview_path(run: RunFolder, model: str) -> Path:
    """The newest. It is of the round in training, and the shared model has one only in the first."""
    outputs, name = Outputs(run, Outputs(run).rounds_begun), f"preview {model}"
    return outputs.latest(name) or outputs.path(name)


def versions(run: RunFolder) -> dict[str, Stamp]:
    """Of each file that there is to inspect. One changes when its file does."""
    outputs = Outputs(run)
    paths = {name: outputs.path(name) for name in ("real", "held-out", "labels")}
    paths |= {model: _preview_path(run, model) for model in MODELS}
    paths |= {"clips": outputs.clips_path, "report": outputs.report_path, "config": run.config_path}
    return {name: stamp(path) for name, path in paths.items()}


def _are_clips(clips: Clips) -> bool:
    if not isinstance(clips, np.ndarray):
        return False
    return clips.shape[2:] == SPRITE_SHAPE if is_sprites(clips) else clips.ndim == 4 - is_vector(clips)


def read_preview(run: RunFolder, model: str) -> Clips | None:
    """A few samples of a model as it trains. One model's alone, so that a damaged file hides no other's."""
    if not (path := _preview_path(run, model)).exists():
        return None
    clips: Clips = load_tree(path).get("clips", 0)
    if not _are_clips(clips):
        raise damaged(path, "it holds no clips")
    return clips


def _real_rewards(path: Path) -> NDArray[np.float32]:
    """The reward that ends each real clip. The clips are left unread, since they can take gigabytes."""
    try:
        with safe_open(path, "numpy") as file:
            return np.asarray(file.get_tensor("rewards")[:, -1])
    except (OSError, SafetensorError) as error:
        raise damaged(path, error) from None


class Inspection:
    """Parts that the run has not yet written are None. A damaged file raises `DeceiverError`."""

    def __init__(self, run: RunFolder) -> None:
        self.run, self.outputs, self.state = run, Outputs(run), run.state()
        self.samples: Samples | None = None
        self.artist = Artist()
        self.rewards = np.zeros(0, np.float32)  # that end the samples: each one's nearest real clip's
        self.is_atari = False  # only then are rewards clipped, and labels checked in the emulator
        self.is_pooled = False  # actions with the same effect share their confidence
        self.held_out: HeldOut | None = None
        self.threshold = 0.0  # the run's own, as a number: `auto` is 0 until there are samples
        self.drop_damaged = False
        self._versions: dict[str, Stamp] = {}
        self._trade_off: dict[str, Curve] = {}
        self.refresh()

    def refresh(self) -> bool:
        """Read the files that have changed, and only those. True if there is anything new to show."""
        before, self.state, latest = self.state, self.run.state(), versions(self.run)
        if changed := {name for name, version in latest.items() if version != self._versions.get(name)}:
            try:
                self._read(changed)
            except (TypeError, KeyError, IndexError):
                raise damaged(self.outputs.directory, "its files do not fit together") from None
            self._versions = latest
        return bool(changed) or (before.status, before.current) != (self.state.status, self.state.current)

    def _read(self, changed: set[str]) -> None:
        """A damaged file raises before anything is replaced."""
        samples = self.outputs.samples() if changed & {"labels", "clips"} else self.samples
        if samples and (not _are_clips(samples.clips) or len(samples.clips) != len(samples.signs)):
            raise IndexError
        artist = self.outputs.artist(samples.clips) if samples else self.artist
        rewards = self.rewards
        if samples:
            own = samples.rewards
            rewards = _real_rewards(self.outputs.path("real"))[samples.nearest] if own is None else own[:, -1]
        settings = self.run.settings()
        setting = settings.get("synthetic.threshold")
        if "held-out" in changed:
            self.held_out, self._trade_off = self.outputs.held_out(), {}
        self.artist, self.rewards = artist, rewards
        self.is_atari = settings.get("game") in game_names()
        self.is_pooled = self.is_atari and bool(settings.get("predictor.pooled"))
        self.samples = samples if samples and len(samples.signs) else None
        self.drop_damaged = drop = bool(settings.get("synthetic.drop_damaged"))
        if isinstance(setting, int | float) and 0 <= setting <= 1:
            self.threshold = float(setting)
        else:
            self.threshold = self.samples.threshold("auto", drop_damaged=drop) if self.samples else 0.0

    @property
    def action_names(self) -> list[str]:
        names = self.state.results.get("action_names")
        return list(map(str, names)) if isinstance(names, list) else []

    def action_name(self, action: int) -> str:
        names = self.action_names
        return names[action] if action < len(names) else str(action)

    def action_called(self, name: str) -> int:
        if name.upper() not in self.action_names:
            raise InputError(
                f"{self.run.name} has no action called {name!r}.", f"It has: {', '.join(self.action_names)}."
            )
        return self.action_names.index(name.upper())

    def kept_by_sign(self, threshold: float) -> dict[int, tuple[int, int]]:
        """How many samples `threshold` keeps, and of how many, for each sign that has any."""
        if self.samples is None:
            return {}
        kept = self.samples.kept(threshold, drop_damaged=self.drop_damaged)
        parts = {sign: kept[self.samples.signs == sign] for sign in (*SIGNS, 0)}
        return {sign: (int(part.sum()), len(part)) for sign, part in parts.items() if len(part)}

    def trade_off(self) -> dict[str, Curve]:
        """Each figure of a `Tradeoff` that was measured, against the threshold."""
        if self.held_out and not self._trade_off:
            points = [self.held_out.at(percent / 100) for percent in range(0, 101, 2)]
            thresholds, *columns = np.array(points, np.float64).T
            for name, values in zip(Tradeoff._fields[1:], columns, strict=True):
                self._trade_off[name] = Curve(thresholds[np.isfinite(values)], values[np.isfinite(values)])
            if not self.is_atari:
                del self._trade_off["confirmed"]
        return self._trade_off

    def confusion(self, threshold: float) -> Integers:
        """Counts by (true action, label), of the held-out steps that `threshold` keeps."""
        if self.held_out is None:
            return np.zeros((0, 0), np.int64)
        kept = self.held_out.probabilities.max(axis=1) >= threshold
        return HeldOut._make(column[kept] for column in self.held_out).confusion()
