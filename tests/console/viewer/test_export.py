import io
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

from deceiver.console.cli.app import main
from deceiver.console.viewer.export import write_gif
from deceiver.core.mario.design.gan import KIND
from deceiver.core.methods.clips.outputs import Outputs


@pytest.fixture
def command(monkeypatch, tmp_path, capsys):
    """The command in this process, with no display. Returns what it said."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["deceiver", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        said = capsys.readouterr()
        assert (ending.value.code, said.out) == (status, ""), said.err
        return said.err

    return run


def frames_of(file):
    with Image.open(file) as gif:
        return [
            (np.array(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)
        ]


def test_a_gif_holds_each_frame_exactly_and_keeps_time():
    rng = np.random.default_rng(0)
    colours = rng.integers(256, size=(200, 4), dtype=np.uint8)
    frames = [colours[rng.integers(200, size=(20, 30))]]
    for corner in (0, 7, 99, 15):
        frames.append(frames[-1].copy())
        frames[-1][corner:, corner + 2 : corner + 9] = colours[corner]
    file = io.BytesIO()
    write_gif(file, ((number / 15, frame) for number, frame in enumerate(frames)), 1.5)
    pictures, durations = zip(*frames_of(file), strict=True)
    assert (np.array(pictures) == np.array(frames)[..., :3]).all()
    assert durations == (70, 60, 70, 70, 1500)


@pytest.mark.parametrize(("count", "error"), [(1, 0), (255, 0), (256, 8), (4096, 8)])
def test_a_gif_is_exact_up_to_255_colours_and_near_beyond(count, error):
    rng = np.random.default_rng(0)
    numbers = (np.arange(4096) % count).reshape(64, 64)
    padding = rng.integers(256, size=(64, 64))
    frame = np.dstack([numbers % 16, numbers // 16 % 16, 100 + numbers // 256, padding]).astype(np.uint8)
    file = io.BytesIO()
    write_gif(file, [(0, frame)], 1)
    [(picture, _)] = frames_of(file)
    assert np.abs(picture.astype(int) - frame[..., :3]).max() <= error


def test_view_samples_exports_the_newest_run_without_torch(deceiver, smoke_copy, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = deceiver("view-samples", "--export", tmp_path / "new folder" / "[a].png", "--size", "800x500")
    assert " pygame\n" in done.stderr
    assert " torch\n" not in done.stderr and " numba\n" not in done.stderr
    with Image.open(tmp_path / "new folder" / "[a].png") as picture:
        assert (picture.format, picture.size) == ("PNG", (800, 500))


def test_a_gif_of_samples_plays_their_five_frames_or_their_way_from_noise(command, smoke_copy):
    command("view-samples", "--source", "real", "--sample", 2, "--export", "real.gif", "--size", "560x340")
    assert [duration for _, duration in frames_of("real.gif")] == [300] * 5
    command("view-samples", "--source", "fresh", "--export", "fresh.GIF", "--size", "560x340")
    pictures = {picture.tobytes() for picture, _ in frames_of("fresh.GIF")}
    assert len(pictures) == smoke_copy.settings()["diffusion.sampling_steps"]


def test_watch_exports_as_many_seconds_as_asked(command, smoke_copy):
    command("watch", "--export", "play.gif", "--seconds", 1, "--size", "560x340")
    frames = frames_of("play.gif")
    assert sum(duration for _, duration in frames[:-1]) == 1000
    assert len({picture.tobytes() for picture, _ in frames}) == 16


def test_an_agent_that_sees_pixels_is_watched_without_outlines(command, pixel_run):
    command("watch", "--export", "play.png", "--seconds", 0)
    assert "does not see sprites" in command("watch", "--outlines", "--export", "other.png", status=2)


def test_mario_exports_a_level_to_its_finish_and_stops_there(command, level_file):
    command("mario", "play", level_file("short", "X" * 12), "--export", "mario.gif", "--size", "492x315")
    assert 500 < sum(duration for _, duration in frames_of("mario.gif")[:-1]) < 1500


def test_mario_with_no_level_generates_one_from_its_seed(command, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        command("mario", "play", "--seed", seed, "--width", 28, "--seconds", 0, "--export", f"{name}.png")
    a, b, c = ((tmp_path / f"{name}.png").read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("arguments", [["view-samples"], ["watch"], ["mario", "play"]])
def test_with_no_display_each_names_the_alternatives(command, smoke_copy, monkeypatch, arguments):
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    said = command(*arguments, status=2)
    assert "no display" in said
    assert "--export" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("view-samples smok", "The nearest names: smoke"),
        ("view-samples --export a.jpg", "End the name with .png or .gif"),
        ("view-samples --export folder.png", "is not a file"),
        ("view-samples --export kept.png/a.png", "kept.png"),
        ("view-samples --export kept.png --force --threshold nan", "--threshold cannot be nan"),
        ("view-samples --export kept.png --force --action jump", "no action called 'jump'"),
        ("view-samples --export kept.png --force --sample 9999", "no synthetic sample 9999"),
        (
            "view-samples --export kept.png --force --sample 0 --threshold 0 --only rejected",
            "The filters hide",
        ),
        ("watch --export kept.png --force --size 10x10", "--size cannot be '10x10'"),
        ("watch --export kept.png --force --seconds inf", "--seconds cannot be inf"),
        ("watch --export new.gif --seconds 1e30", "from 0 to 3,600"),
        ("mario play --export new.gif --seconds nan", "from 0 to 3,600"),
        (f"view-samples --export new.png --sample {10**30}", "no synthetic sample"),
        (f"mario eval solver --seed {10**30}", "4294967296"),
        ("watch --seconds 3", "Add --export"),
        ("mario play --agent luigi", "Choose from solver, heuristic, deep, you"),
        ("mario play --agent you --export kept.png --force", "no window for you"),
        ("mario play missing.txt --export kept.png --force", "missing.txt"),
        ("mario play missing.txt --seed 0", "--seed is for generated levels"),
        ("mario play --width 0", "cannot be 0 columns"),
    ],
)
def test_bad_input_is_named_and_costs_no_file(command, smoke_copy, tmp_path, arguments, cause):
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "kept.png").write_text("mine")
    assert cause in command(*arguments.split(), status=2)
    assert (tmp_path / "kept.png").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments", ["view-samples", "watch --seconds 0", "mario play --width 16 --seconds 0"]
)
def test_an_export_replaces_a_file_only_by_force(command, smoke_copy, tmp_path, arguments):
    (path := tmp_path / "kept.png").write_text("mine")
    assert "replace it with --force" in command(*arguments.split(), "--export", path, status=2)
    assert path.read_text() == "mine"
    command(*arguments.split(), "--export", path, "--force")
    assert path.read_bytes().startswith(b"\x89PNG")


def test_with_no_runs_both_say_how_to_start_one(command):
    for name in ("view-samples", "watch"):
        assert "deceiver run" in command(name, status=2)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("settings.json", '"deceiver"', '"none"', "makes no samples"),
        ("manifest.json", '"atari"', f'"{KIND}"', "only Atari runs"),
        ("state.json", "{", "", "state.json is damaged"),
    ],
)
def test_a_run_that_cannot_have_samples_says_why(command, smoke_copy, file, old, new, cause):
    path = smoke_copy.path / file
    path.write_text(path.read_text().replace(old, new))
    assert cause in command("view-samples", "smoke", "--export", "a.png", status=2)


def test_damaged_and_missing_outputs_are_named(command, smoke_copy):
    outputs = Outputs(smoke_copy)
    outputs.clips_path.write_bytes(outputs.clips_path.read_bytes()[:1000])
    assert "samples.npy is damaged" in command("view-samples", "--export", "a.png", status=2)
    outputs.path("labels").unlink()
    assert "no synthetic clips" in command("view-samples", "--source", "synthetic", status=2)
    (smoke_copy.path / "agent.safetensors").write_bytes(b"torn")
    assert "agent.safetensors is damaged" in command("watch", "--export", "a.png", status=2)


def test_watching_ends_without_a_word_from_the_emulator(deceiver, smoke_run, tmp_path):
    picture = tmp_path / "a.png"
    said = deceiver("watch", smoke_run.path, "--export", picture, "--seconds", 0.2).stderr
    assert said.replace("\n", "") == f"Wrote {picture}"
