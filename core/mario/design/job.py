"""Train the level GAN inside a run, which gets its samples and their quality at each checkpoint."""

import numpy as np

from deceiver.core.compute import set_up_compute
from deceiver.core.mario.design.gan import GAN_FILE, LevelGan
from deceiver.core.mario.design.likeness import copied_share, pattern_kl
from deceiver.core.mario.design.run import SAMPLES_FOLDER, GanConfig, corpus_of
from deceiver.core.mario.levels.level import Level
from deceiver.core.mario.levels.structure import repair
from deceiver.core.mario.levels.text import IS_VGLC, Format, format_level
from deceiver.core.runs.files import write_whole
from deceiver.core.runs.session import Session
from deceiver.core.runs.state import Stage
from deceiver.generators.level_gan import WINDOW_COLUMNS
from deceiver.generators.level_gan_training import GanTraining

SAMPLE_LEVELS, SAMPLE_WINDOWS = 4, 5
MEASURED_WINDOWS = 256
STEP_SECONDS = 0.03


def train_gan(session: Session, config: GanConfig) -> None:
    set_up_compute("cpu", "float32", config.threads)
    session.plan([Stage("train", config.gan.steps, "updates", STEP_SECONDS)])
    training = _Training(session, config)
    session.drive(
        "train", training, log_every=50, save_every=config.checkpoint_steps, publish=training.publish
    )


class _Training(GanTraining):
    def __init__(self, session: Session, config: GanConfig) -> None:
        self._session, self._corpus = session, corpus_of(session.folder)
        super().__init__(self._corpus, config.gan, config.seed)

    def publish(self) -> None:
        path = self._session.folder.path
        gan = LevelGan(self.generator(), self.alphabet, len(self._corpus[0]))
        gan.save(path / GAN_FILE)
        windows = list(gan.sample(MEASURED_WINDOWS, np.random.default_rng(0)))
        (path / SAMPLES_FOLDER).mkdir(exist_ok=True)
        for index in range(SAMPLE_LEVELS):
            level = Level(np.hstack(windows[index::SAMPLE_LEVELS][:SAMPLE_WINDOWS]))
            text = format_level(level, Format.VGLC if IS_VGLC[self.alphabet].all() else Format.FRAMEWORK)
            write_whole(path / SAMPLES_FOLDER / f"sample-{index + 1}.txt", text.encode())
        quality = {
            "pattern_kl": pattern_kl(self._corpus, windows, 3),
            "broken_share": float(np.mean([repair(window) != window for window in windows])),
            "copied_share": copied_share(self._corpus, windows, WINDOW_COLUMNS),
        }
        self._session.log(self.done, {f"samples/{name}": value for name, value in quality.items()})
        self._session.report(updates=self.done, **quality)
