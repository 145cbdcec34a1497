"""A place to run the arms of one repro: one set of packages on one device, with the result cache in front."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage.kb.load import tiny_source
from triage.settings import Settings
from triage.verify.envs import bytecode, environments
from triage.verify.envs.checkouts import fingerprint
from triage.verify.envs.environments import Environment
from triage.verify.envs.resolutions import Stack
from triage.verify.observer import Observer
from triage.verify.runs import ReproJob, Run, load_run, run_path, store_run
from triage.verify.sandbox.bubblewrap import bubblewrap_problem

_DAMAGED_BYTECODE = re.compile(r"marshal data too short|bad marshal data|EOF read where")


@dataclass(frozen=True)
class Executor:
    job: ReproJob
    packages: Stack | Environment
    """A stack is built only when something has to run in it."""
    settings: Settings
    observer: Observer
    rationed: bool = False

    @property
    def versions(self) -> Mapping[str, str]:
        return self.packages.versions

    def run(self, arms: Sequence[tuple[str, str]]) -> list[Run]:
        """One run for each label and script."""
        paths = [self._path(script) for _, script in arms]
        runs = {path: run for path in paths if not self.settings.fresh and (run := load_run(path))}
        waiting = {path: arm for path, arm in zip(paths, arms, strict=True) if path not in runs}
        if waiting:
            for path, run in zip(waiting, self._execute(list(waiting.values())), strict=True):
                store_run(path, run)
                runs[path] = run
        return [runs[path] for path in paths]

    def doubt(self, script: str, run: Run) -> None:
        """The run did not go as the entry says. If the machine may be to blame, it is not kept."""
        if run.suspect:
            with contextlib.suppress(OSError):
                self._path(script).unlink()

    def _path(self, script: str) -> Path:
        code = script + tiny_source() if "tiny" in script else script
        own = isinstance(self.packages, Environment) and fingerprint(self.packages.paths, code)
        identity = (self.versions, self.settings.python, own, bubblewrap_problem() is None)
        return run_path(self.settings.cache_dir, self.job, script, identity)

    def _execute(self, arms: Sequence[tuple[str, str]]) -> Iterator[Run]:
        from triage.verify.sandbox.supervise import execute

        with contextlib.ExitStack() as held:
            environment = self.packages
            if isinstance(environment, Stack):
                building = environments.built(environment, self.settings, self.observer, self.rationed)
                environment = held.enter_context(building)
            labels = iter(label for label, _ in arms)
            self.observer.progress(next(labels))
            scripts = [script for _, script in arms]
            for script, run in zip(
                scripts, execute(self.job, scripts, environment, self.settings.timeout), strict=True
            ):
                # The harness reads past damaged bytecode, but a process that the script starts does not.
                if _DAMAGED_BYTECODE.search(run.output) and environment.owned:
                    bytecode.discard(environment.owned)
                    [run] = execute(self.job, [script], environment, self.settings.timeout)
                damaged = _DAMAGED_BYTECODE.search(run.output)
                yield run.model_copy(update={"stopped": "met a damaged .pyc file"}) if damaged else run
                self.observer.progress(next(labels, "Finishing"))
