"""A place to run the arms of one repro: one set of packages on one device, with the result cache in front."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from triage.settings import Settings
from triage.verify.envs import environments
from triage.verify.envs.environments import Environment
from triage.verify.envs.resolutions import Stack
from triage.verify.observer import Observer
from triage.verify.runs import Job, Run, load_run, run_path, store_run


@dataclass(frozen=True)
class Executor:
    job: Job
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
        identity = (self.versions, self.settings.python)
        paths = [run_path(self.settings.cache_dir, self.job, script, identity) for _, script in arms]
        runs = {path: run for path in paths if not self.settings.fresh and (run := load_run(path))}
        waiting = {path: arm for path, arm in zip(paths, arms, strict=True) if path not in runs}
        if waiting:
            for path, run in zip(waiting, self._execute(list(waiting.values())), strict=True):
                store_run(path, run)
                runs[path] = run
        return [runs[path] for path in paths]

    def _execute(self, arms: Sequence[tuple[str, str]]) -> Iterator[Run]:
        from triage.verify.sandbox.supervise import execute

        with contextlib.ExitStack() as held:
            environment = self.packages
            if isinstance(environment, Stack):
                building = environments.built(environment, self.settings, self.observer, self.rationed)
                environment = held.enter_context(building)
            labels = iter(label for label, _ in arms)
            self.observer.progress(next(labels))
            for run in execute(self.job, [script for _, script in arms], environment, self.settings.timeout):
                yield run
                self.observer.progress(next(labels, "Finishing"))
