import tracemalloc

import numpy as np
import pytest

from deceiver import Experience, InputError, Run, SpriteColumn, sprite_parts
from deceiver.core import machine
from deceiver.core.methods import experience


def test_export_adds_pictures_to_clips_that_stay_as_they_are(deceiver, painted_run, tmp_path):
    assert "view=pixels" in "".join(deceiver("export", "--real", "--out", tmp_path / "a.npz").stderr.split())
    deceiver("export", "--real", "--frames", "--out", tmp_path / "b.npz")
    plain, frames = Experience.load(tmp_path / "a.npz"), np.load(tmp_path / "b.npz")["frames"]
    assert np.array_equal(Experience.load(tmp_path / "b.npz").clips, plain.clips)
    assert sprite_parts(plain.clips).sprites[0, :, 0, SpriteColumn.X].tolist() == [94, 134, 174, 214, 254]
    expected = np.full((len(plain), 5, 210, 160, 3), (0, 0, 240), np.uint8)
    for frame in range(5):
        expected[:, frame, 50:60, 20 + 10 * frame : 28 + 10 * frame] = 240, 0, 0
    assert np.array_equal(frames, expected)


def test_pictures_too_large_for_memory_are_refused_and_can_still_be_saved(painted_run, tmp_path, monkeypatch):
    run, path = Run(painted_run), tmp_path / "real.npz"
    real = run.samples("real")
    monkeypatch.setattr(machine, "free_memory_bytes", lambda: 2_000_000)
    monkeypatch.setattr(experience, "_BYTES_AT_ONCE", 1_500_000)
    with pytest.raises(InputError, match="more than the free memory"):
        run.pictures(real.clips)
    real.save(path, pictures=run.pictures)
    assert len(Experience.load(path)) == len(np.load(path)["frames"]) == len(real)


def test_any_numbers_are_painted_with_little_memory(painted_run):
    rng, run = np.random.default_rng(0), Run(painted_run)
    vast = np.zeros((101, 10), np.int16)
    vast[0] = 1, 1, 0, 0, *[2**15 - 1] * 6
    assert (run.pictures(vast) == (240, 0, 0)).all()
    tracemalloc.start()
    for frame in rng.choice(np.int16([-(2**15), -1, 0, 1, 200, 300, 2**15 - 1]), (20, 101, 10)):
        assert run.pictures(frame).shape == (210, 160, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000  # the largest box that a row can give has 268 million pixels


def test_a_pixel_runs_pictures_are_its_grey_frames(pixel_run):
    run = Run(pixel_run)
    clips = run.samples().clips
    assert np.array_equal(run.pictures(clips), np.stack([clips] * 3, axis=-1))
    with pytest.raises(InputError, match="not frames of pixels"):
        run.pictures(np.zeros((101, 10), np.int16))
