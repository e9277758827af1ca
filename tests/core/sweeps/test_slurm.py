"""Against a real one-node cluster on loopback. Needs root, and Slurm's daemons installed."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from deceiver.core.sweeps.record import find_sweep, slurm
from deceiver.core.sweeps.survey import Survey

pytestmark = pytest.mark.slurm

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={home}/munge.socket,cred_expire=10
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 Gres=gpu:2
PartitionName=main Nodes={host} Default=YES PriorityTier=1
PartitionName=urgent Nodes={host} PriorityTier=2
"""


def wait_for(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module", autouse=True)
def cluster():
    assert shutil.which("slurmctld"), "apt-get install slurmctld slurmd slurm-client munge"
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        host, ports = socket.gethostname().split(".")[0], (free_port(), free_port())
        (home / "slurm.conf").write_text(CONFIGURATION.format(host=host, home=home, ports=ports))
        (home / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")  # made-up GPUs
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", str(home / "slurm.conf"))
        subprocess.run(["mungekey", "-c", "-k", home / "key"], check=True)
        files = {"key-file": "key", "socket": "munge.socket", "pid-file": "munge.pid", "seed-file": "seed"}
        munge = ["munged", "-F", "-f", *(f"--{option}={home / name}" for option, name in files.items())]
        for command in (munge, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(daemon.terminate)
            wait_for((home / "munge.socket").exists, 30)
        wait_for(lambda: "idle" in slurm("sinfo"), 60)
        yield
        slurm("scancel", "--user=root")
        wait_for(lambda: not slurm("squeue", "--noheader"), 120)


def test_jobs_share_generators_and_none_is_submitted_twice(sweep_file, deceiver):
    file = sweep_file("synthetic.weight = [0.1, 0.2]", tiny=True)
    assert deceiver("sweep", file, "--executor", "slurm").stderr.count("job ") == 2
    assert "job " not in deceiver("sweep", file, "--executor", "slurm").stderr
    record = find_sweep("mine")
    wait_for(lambda: not record.queued_jobs())
    leader, follower = record.runs()
    assert record.counts() == {"finished": 2}
    assert follower.summary()["generators_from"] == leader.name


def test_pending_jobs_show_as_queued_until_the_sweep_is_stopped(sweep_file, deceiver):
    file, survey = sweep_file('kind = "mario-agent"\nseed = [0, 1]'), Survey()
    deceiver("sweep", file, "--executor", "slurm", "--sbatch", "begin=now+1hour")

    def surveyed():
        survey.refresh({})
        survey.ask_slurm()
        return survey.refresh({})["mine"]

    assert surveyed().status == "queued"
    assert set(surveyed().jobs.values()) == set(slurm("squeue", "--noheader", "--format=%i").split())
    find_sweep("mine").stop()
    assert (surveyed().status, surveyed().counts) == ("stopped", {"waiting": 2})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "TresPerNode=gres:gpu:1"),
        ("mem-per-cpu=1G gres=gpu:2", "MinMemoryCPU=1G TresPerNode=gres:gpu:2"),
        ("mem_per_gpu=1G gpus=2 cpus-per-gpu=1", "MemPerTres=gres:gpu:1024 CpusPerTres=gres:gpu:1"),
        ("mem=2G gpus-per-task=1 cpus-per-task=2", "MinMemoryNode=2G TresPerTask=gres:gpu:1 CPUs/Task=2"),
        ("time=1-0 job-name=own dependency=singleton", "TimeLimit=1-00:00:00 JobName=own singleton afterany"),
    ],
)
def test_the_users_options_stand_before_ours(options, expected, sweep_file, deceiver):
    file = sweep_file('preset = "smoke"\ndevice = "cuda"\nsynthetic.weight = [0.1, 0.2]')
    asked = [f"--sbatch={option}" for option in ("hold=true", *options.split())]
    deceiver("sweep", file, "--executor", "slurm", *asked)
    record = find_sweep("mine")
    _, follower = record.queued_jobs().values()
    shown = slurm("scontrol", "show", "job", follower)
    record.stop()
    assert [word for word in expected.split() if word not in shown] == [], shown
    assert ("TresPerNode=gres:gpu:1" in shown) == ("gpu" not in options)


def test_a_job_runs_with_the_users_memory_and_gpu(sweep_file, deceiver):
    file = sweep_file('kind = "mario-agent"\nagent = "heuristic"\niterations = 1')
    deceiver("sweep", file, "--executor", "slurm", "--sbatch=mem-per-cpu=1G", "--sbatch=gres=gpu:1")
    record = find_sweep("mine")
    wait_for(lambda: not record.queued_jobs())
    assert record.counts() == {"finished": 1}


def test_a_job_out_of_time_or_pre_empted_saves_and_is_requeued(sweep_file, deceiver):
    file = sweep_file('preset = "smoke"\nmethod = "none"\nsteps = 1e7\neval.every_steps = 0')
    deceiver("sweep", file, "--executor", "slurm", "--minutes", "2")
    record = find_sweep("mine")
    (run,) = record.runs()

    def resumed_at():
        """The step at which the agent went on after each stop."""
        log = run.log_path.read_text() if run.log_path.exists() else ""
        return [int(step.replace(",", "")) for step in re.findall(r"stopped\n.*\n.*agent: at ([\d,]+)", log)]

    wait_for(lambda: len(resumed_at()) == 1)
    slurm("sbatch", "--partition=urgent", "--cpus-per-task=2", "--output=/dev/null", "--wrap=true")
    wait_for(lambda: len(resumed_at()) == 2)
    assert 0 < resumed_at()[0] < resumed_at()[1]
    assert "preempted job" in (Path(os.environ["SLURM_CONF"]).parent / "slurmctld.log").read_text().lower()

    deceiver("sweep", "mine", "--stop")
    wait_for(lambda: not record.queued_jobs())
    assert record.counts() == {"stopped": 1}
