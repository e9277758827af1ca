import shutil

import numpy as np
import pytest

from deceiver.core.errors import InputError
from deceiver.core.jobs import execute
from deceiver.core.mario.design.gan import GAN_FILE, load_gan
from deceiver.core.mario.design.job import train_gan
from deceiver.core.mario.design.run import GanConfig, create_gan_run, read_corpus, sample_levels
from deceiver.core.mario.level_files import BUNDLED_LEVELS
from deceiver.core.runs.files import save_tree
from deceiver.core.runs.session import Session
from deceiver.generators.level_gan import GanSettings


@pytest.fixture
def corpus(tmp_path):
    return shutil.copytree(BUNDLED_LEVELS, tmp_path / "corpus")


def test_a_run_that_is_stopped_at_every_step_ends_like_an_unbroken_one(corpus):
    config = GanConfig(str(corpus), gan=GanSettings(steps=4, batch_size=4))
    whole, broken = create_gan_run(config), create_gan_run(config)
    shutil.rmtree(corpus)
    assert sample_levels(whole) == []
    with pytest.raises(InputError, match="has saved no GAN yet"):
        load_gan(whole.name)
    execute(whole)
    for step in (1, 2, 3):
        session = Session(broken)
        session.stop_requested = True
        session.execute(lambda session: train_gan(session, config))
        assert (broken.state().status, broken.state().results["updates"]) == ("stopped", step)
    execute(broken)
    ours, theirs = load_gan(broken.name), load_gan(whole.name)
    np.testing.assert_equal(ours.weights, theirs.weights)
    assert [level.tiles.shape for level in sample_levels(broken)] == [(14, 140)] * 4

    save_tree(whole.path / GAN_FILE, {"weights": ours.weights, "alphabet": ours.alphabet, "rows": 13})
    with pytest.raises(InputError, match="does not hold a level GAN"):
        load_gan(whole.name)


def test_a_bad_corpus_is_refused_before_a_run_is_made(corpus):
    (corpus / "tiny.txt").write_text("-----\nXXXXX\n")
    with pytest.raises(InputError, match="28 columns: tiny"):
        create_gan_run(GanConfig(str(corpus)))
    assert not (corpus.parent / "runs").exists()


def test_levels_are_brought_to_the_commonest_height_at_the_floor(corpus):
    (corpus / "zlow.txt").write_text("-" * 30 + "\n" + "X" * 30)
    assert read_corpus(corpus)[-1][:, 0].tolist() == [0] * 13 + [1]
