"""The running side of a run folder: heartbeat, progress, metrics, checkpoints and stopping."""

import os
import shutil
import signal
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from statistics import fmean
from typing import Any

import psutil
from msgspec.structs import replace

from deceiver.core.errors import DeceiverError, JobError
from deceiver.core.runs.checkpoint import Checkpoint, Ring
from deceiver.core.runs.files import write_whole
from deceiver.core.runs.folder import RunFolder
from deceiver.core.runs.loop import WHOLE, Loop, Part, check_finite
from deceiver.core.runs.metrics import MetricsWriter
from deceiver.core.runs.state import Process, RunState, Stage

HEARTBEAT_SECONDS = 0.5
_RATE_WINDOW_SECONDS = 20
_RESERVE_BYTES = 1 << 16

Watcher = Callable[[RunState], None]


class Stopped(Exception):
    """The user asked the run to stop, and everything is saved."""


class Session:
    def __init__(self, folder: RunFolder, watch: Watcher | None = None) -> None:
        self.folder = folder
        self.state = folder.state()
        self.stop_requested = self.interrupted = False
        self._watch = watch
        self._started = time.monotonic() - self.state.seconds
        self._process = psutil.Process()
        self._checkpoints: dict[str, Checkpoint] = {}
        self._writing = threading.Lock()
        self._metrics = MetricsWriter(folder.metrics_path)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def plan(self, stages: list[Stage]) -> None:
        """Declare every stage, so that the time left covers the whole run. A resumed run keeps its own."""
        self.state.stages = self.state.stages or stages

    def stage(self, name: str) -> Stage:
        return next(stage for stage in self.state.stages if stage.name == name)

    def enter(self, name: str, done: int) -> Callable[[int], None]:
        """Make `name` the current stage. Call the result with the units done, as they grow."""
        stage, self.state.stage = self.stage(name), name
        # Units that others did since it was last current may leave it work to make up.
        stage.done, rated_done = done, min(done, stage.done)
        last = rated_at = time.monotonic()
        self.say(f"{name}: at {done:,} of {stage.total:,} {stage.unit}")

        def advance(done: int) -> None:
            nonlocal last, rated_at, rated_done
            now = time.monotonic()
            stage.done, stage.seconds, last = done, stage.seconds + now - last, now
            if now - rated_at > _RATE_WINDOW_SECONDS / 10 and done > rated_done:
                weight = min(1.0, (now - rated_at) / _RATE_WINDOW_SECONDS) if stage.unit_seconds else 1.0
                stage.unit_seconds += weight * ((now - rated_at) / (done - rated_done) - stage.unit_seconds)
                rated_at, rated_done = now, done

        return advance

    def complete(self, *names: str) -> None:
        """Mark stages as having nothing more to do."""
        for stage in self.state.stages:
            if stage.name in names:
                stage.total = stage.done

    def log(self, step: int, values: Mapping[str, float]) -> None:
        self._metrics.write(step, self.seconds, values)

    def say(self, text: str) -> None:
        """Add a line to the run's log."""
        with self.folder.log_path.open("a", encoding="utf-8") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")

    def note(self, text: str) -> None:
        """Tell the user of something that the run could not do as asked."""
        if text not in self.state.notes:
            self.state.notes = [*self.state.notes, text]
            self.say(text)

    def report(self, **results: Any) -> None:
        """Set values that `show` and `--json` print."""
        self.state.results = self.state.results | results

    def check_stop(self) -> None:
        """Stop here if asked to. For work that needs no saving."""
        if self.stop_requested:
            raise Stopped

    def checkpoint(self, name: str, part: int = 1) -> Checkpoint:
        name = name if part == 1 else f"{name} {part}"
        return self._checkpoints.setdefault(name, Checkpoint(self.folder.checkpoints, name))

    def restore(self, name: str, loop: Loop, part: int = 1) -> None:
        """Bring `loop` to the last checkpoint of stage `name`, if there is one."""
        checkpoint = self.checkpoint(name, part)
        if checkpoint.exists():
            remedy = "The run carried on from its other checkpoint."
            loop.restore(checkpoint.load(_rings(loop), lambda cause: self.note(f"{cause} {remedy}")))
        elif self.stage(name).saved >= part:
            raise JobError(
                f"{checkpoint.path} is missing, and starting over would replace what the run has learnt.",
                f"Put it back, or start a new run with --config {self.folder.config_path}",
            )

    def save(self, name: str, loop: Loop, part: int = 1) -> None:
        """The state goes first: a resume from this checkpoint would not report again what came before it."""
        self._write_state()
        self.checkpoint(name, part).save(loop.state(), _rings(loop))
        self.stage(name).saved = part

    def drive(
        self,
        name: str,
        loop: Loop,
        *,
        part: Part = WHOLE,
        log_every: int = 1,
        prefix: str = "",
        save_every: int = 0,
        save_seconds: float = 60,
        until: Callable[[], bool] = lambda: False,
        publish: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `loop` as stage `name` from its last checkpoint to its end, or `until`, and save it there.

        What it yields is logged under `prefix` as means over `log_every` units. It is saved every
        `save_every` units and every `save_seconds`, and before a stop. `publish` follows each save,
        to write files for readers.
        """
        if not loop.done:
            self.restore(name, loop, part.number)
        stage = self.stage(name)
        stage.total = part.before + loop.total + part.after
        advance = self.enter(name, part.before + loop.done)
        pending: dict[str, list[float]] = defaultdict(list)
        saved_at = time.monotonic()

        def flush() -> None:
            if pending:
                self.log(stage.done, {prefix + key: fmean(values) for key, values in pending.items()})
                pending.clear()

        def save() -> None:
            self.save(name, loop, part.number)
            publish()

        for metrics in () if until() else loop.run():
            check_finite(metrics, prefix, name, loop.done)
            for key, value in metrics.items():
                pending[key].append(value)
            before = stage.done - part.before
            advance(part.before + loop.done)
            if loop.done // log_every > before // log_every:
                flush()
            if self.stop_requested or until():
                break
            due = save_every and loop.done // save_every > before // save_every
            if due or time.monotonic() - saved_at > save_seconds:
                save()
                saved_at = time.monotonic()
        flush()
        save()
        self.check_stop()

    def _write_state(self, *, durable: bool = False) -> None:
        # A full disk must not hide the error that the job itself is about to report.
        with self._writing, suppress(OSError):
            self.folder.write_json(self.folder.state_path.name, self.state, durable=durable)

    def _beat(self, *, durable: bool = False) -> None:
        state = self.state
        state.heartbeat, state.seconds = time.time(), self.seconds
        state.cpu_percent, state.memory_bytes = self._process.cpu_percent(), self._process.memory_info().rss
        cuda = sys.modules.get("torch.cuda")
        if getattr(cuda, "_initialized", False) and cuda:
            state.gpu_memory_bytes = cuda.memory_reserved()
        self._write_state(durable=durable)
        if self._watch:
            try:
                self._watch(state)
            except (Exception, SystemExit):
                # A closed terminal or pipe ends the watching, and neither the run nor its heartbeat.
                self._watch = None
                with suppress(OSError):
                    self.say(traceback.format_exc())

    def _keep_beating(self, ended: threading.Event) -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            self._beat()
            if self.folder.asked_to_stop(os.getpid()) or not self.folder.path.exists():
                self.stop_requested = True

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def request_stop(number: int, _frame: object) -> None:
            if self.stop_requested and number == signal.SIGINT:
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                signal.raise_signal(signal.SIGINT)
            self.stop_requested, self.interrupted = True, True

        main = threading.current_thread() is threading.main_thread()
        names = ("SIGINT", "SIGTERM", "SIGHUP") if main else ()
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        # `nohup` ignores hang-ups on purpose.
        wanted = [n for n in numbers if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN]
        previous = {number: signal.signal(number, request_stop) for number in wanted}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def execute(self, job: Callable[["Session"], None]) -> None:
        """Run `job` and record how it ended. The caller holds the folder's lock."""
        state = self.state
        state.process = replace(Process.current(), folder=self.folder.path.stat().st_ino)
        state.status, state.error = "running", ""
        ended = threading.Event()
        heartbeat = threading.Thread(target=self._keep_beating, args=(ended,), daemon=True)
        reserve = self.folder.path / ".reserve"  # gives way so that a full disk can be recorded as the cause
        with self._catching_signals():
            self._beat()
            with suppress(OSError):
                write_whole(reserve, os.urandom(_RESERVE_BYTES), durable=False)
            heartbeat.start()
            try:
                job(self)
                state.status = "finished"
            except Stopped:
                state.status = "stopped"
            except BaseException as error:
                state.status = "failed"
                state.error = str(error) if isinstance(error, DeceiverError) else repr(error)
                with suppress(OSError):
                    self.say(state.error if isinstance(error, DeceiverError) else traceback.format_exc())
                if not self.folder.path.exists():
                    raise JobError(
                        f"{self.folder.path} was moved or deleted while it ran.",
                        "If it was moved, resume it from its new place.",
                    ) from error
                if isinstance(error, FloatingPointError):
                    state.error = f"The run has diverged: {error}.\nStart again with a lower learning rate."
                    raise JobError(state.error) from error
                if isinstance(error, OSError | MemoryError):
                    remedy = f"Mend that, then carry on: deceiver resume {self.folder.name}"
                    state.error = f"The run cannot go on: {str(error) or 'out of memory'}.\n{remedy}"
                    raise JobError(state.error) from error
                raise
            finally:
                ended.set()
                heartbeat.join()
                self._metrics.close()
                with suppress(OSError):
                    reserve.unlink(missing_ok=True)
                    self.say(state.status)
                    self.folder.stop_path.unlink(missing_ok=True)
                self._beat(durable=True)
        if self.folder.state().status != state.status:
            raise JobError(
                f"{self.folder.state_path} cannot be written, so the run's end is not recorded.",
                f"Mend that, then carry on: deceiver resume {self.folder.name}",
            )
        if state.status == "finished":
            shutil.rmtree(self.folder.checkpoints, ignore_errors=True)


def _rings(loop: Loop) -> dict[str, Ring]:
    return loop.rings() if hasattr(loop, "rings") else {}
