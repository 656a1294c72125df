"""The folder beside a model under training, from which a killed run resumes."""

import contextlib
import json
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import safetensors
import safetensors.torch

from staple_core.context import Location
from staple_core.errors import StapleError, require
from staple_core.training.loop import Loop
from staple_core.training.outcome import Progress

SAVE_EVERY_SECONDS = 30.0
SAVING_SHARE = 0.02
"""A large model is saved less often, so that saving takes at most this share of the time."""


class Workshop:
    """`MODEL.partial`: the corpus, the untrained model, and the last saved state of training."""

    def __init__(self, output: Location) -> None:
        target = Path(output).resolve()
        self.folder = target.with_name(f"{target.name}.partial")
        self.corpus, self.model = self.folder / "corpus.sqlite", self.folder / "untrained"
        self._state, self._job = self.folder / "state.safetensors", self.folder / "staple-job.json"
        self._next_save = 0.0

    @property
    def can_resume(self) -> bool:
        return self._state.is_file()

    @contextlib.contextmanager
    def taken_for(self, job: Mapping[str, Any]) -> Iterator[None]:
        """Hold the folder for one job. It is removed afterwards, unless there is work to resume."""
        if self.folder.exists() and not self._job.is_file():
            raise StapleError(f"{self.folder} is in the way; move it, or choose another output")
        self.folder.mkdir(exist_ok=True)
        self._job.touch()
        filelock = require("filelock", "nmt")
        try:
            lock = filelock.FileLock(self.folder / "lock").acquire(timeout=0)
        except filelock.Timeout:
            raise StapleError(f"another run is training in {self.folder}") from None
        with lock:
            self._claim(json.loads(json.dumps(job)))
            try:
                yield
            except BaseException:
                if not self.can_resume:
                    shutil.rmtree(self.folder, ignore_errors=True)
                raise
            shutil.rmtree(self.folder, ignore_errors=True)

    def save_if_due(self, loop: Loop) -> None:
        began = time.monotonic()
        if loop.learner.team.leads and began >= self._next_save:
            state = loop.learner.state() | {f"best/{name}": w for name, w in loop.best.items()}
            progress = msgspec.json.encode(loop.progress).decode()
            draft = self._state.with_suffix(".part")
            safetensors.torch.save_file(state, draft, {"progress": progress})
            draft.replace(self._state)
            took = time.monotonic() - began
            self._next_save = began + max(SAVE_EVERY_SECONDS, took / SAVING_SHARE)

    def resume(self, loop: Loop) -> None:
        try:
            with safetensors.safe_open(self._state, "pt") as file:
                loop.progress = msgspec.json.decode(file.metadata()["progress"], type=Progress)
            state = safetensors.torch.load_file(self._state)
            loop.learner.restore(state)
        except (safetensors.SafetensorError, msgspec.DecodeError, KeyError):
            raise StapleError(f"{self._state} is damaged; remove it to start anew") from None
        best = [name for name in state if name.startswith("best/")]
        loop.best = {name.removeprefix("best/"): state[name].clone() for name in best}

    def _claim(self, job: dict[str, Any]) -> None:
        if not self.can_resume:
            self._job.write_text(json.dumps(job))
            return
        earlier = json.loads(self._job.read_text())
        if changed := [key for key in job if earlier.get(key) != job[key]]:
            raise StapleError(
                f"{self.folder} holds an unfinished run that differs in its {changed[0]}; "
                "repeat that run's command to resume it, or remove the folder to start anew"
            )
