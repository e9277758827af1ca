"""`make soak-disks`: a real disk that fills up or turns read-only. Mounting one needs root."""

import json
import subprocess
import sys
import time

import pytest

from deceiver.core.runs.folder import RunFolder

pytestmark = pytest.mark.soak

RUN = ("run", "boxing", "--preset", "smoke", "--set", "threads=1", "--set", "device=cpu", "--name", "mine")


@pytest.fixture
def disk(runs_folder):
    runs_folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=300M", "none", runs_folder], check=False
    ).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield runs_folder
    subprocess.run(["umount", "--lazy", runs_folder], check=True)


def remount(disk, options):
    subprocess.run(["mount", "-o", f"remount,{options}", disk], check=True)


def test_a_disk_that_fills_in_any_stage_fails_the_run_and_loses_nothing(disk, smoke_run, deceiver):
    run, arguments = RunFolder(disk / "mine"), RUN
    for stage in ("agent: at 0", "predictor: at", "diffusion shared: at", "generate: at", "agent: at 1,688"):
        command = [sys.executable, "-m", "deceiver", *arguments, "--json"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        while not run.log_path.exists() or stage not in run.log_path.read_text():
            assert process.poll() is None
            time.sleep(0.002)
        subprocess.run(
            ["dd", "if=/dev/zero", f"of={disk}/.filler", "bs=1M"], capture_output=True, check=False
        )
        output, errors = process.communicate()
        assert (process.returncode, "Traceback" in errors) == (1, False), errors
        assert "No space left on device" in errors
        assert "deceiver resume mine" in errors
        assert json.loads(output)["status"] == run.state().status == "failed"
        assert "No space left" in deceiver("resume", "mine", status=1).stderr
        (disk / ".filler").unlink()
        arguments = ("resume", "mine")
    deceiver(*arguments)
    assert run.state().results == smoke_run.state().results


def test_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_written(
    disk, smoke_copy, deceiver, tmp_path
):
    smoke_copy.state_path.write_text(smoke_copy.state_path.read_text().replace('"finished"', '"stopped"'))
    remount(disk, "ro")
    assert deceiver("eval", "--json").json()["score"] == deceiver("show", "--json").json()["score"]
    deceiver("export", "--out", tmp_path / "samples.npz")
    for command, status in [
        (RUN, 2),
        (("resume", "smoke"), 2),
        (("sweep", "mario-paper"), 2),
        (("mario", "train", "exact-q"), 2),
        (("export", "--out", disk / "samples.npz"), 2),
        (("mario", "generate", "--out", disk / "levels"), 2),
    ]:
        assert "Read-only file system" in deceiver(*command, status=status).stderr
