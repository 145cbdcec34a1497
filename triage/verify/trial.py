"""Running a repro, its fixes and its traps from one starting environment."""

from collections.abc import Mapping
from dataclasses import dataclass

from triage.kb import edits
from triage.kb.schema import ReproChange
from triage.verify.envs.choose import EnvironmentRequest, deciding, same_release
from triage.verify.envs.uv import Unresolvable
from triage.verify.executor import Executor
from triage.verify.executors import Executors
from triage.verify.judge import judge_fix, judge_repro, judge_trap, tail
from triage.verify.pinned import Pinned
from triage.verify.result import FixOutcome, NotRun, Result, TrapOutcome
from triage.verify.runs import Run


@dataclass(frozen=True)
class Trial:
    executors: Executors
    request: EnvironmentRequest | None
    executor: Executor

    def result(self) -> Result:
        plan, entry, repro = self.executors.plan, self.executors.entry, self.executors.repro
        script, versions = self.executors.script, self.executor.versions
        changes: list[ReproChange] = [entry.fixes[number] for number in plan.fixes]
        changes += [entry.traps[number] for number in plan.traps]
        # Edits share the unchanged repro's environment, and so its one import of the libraries.
        arms = [self._arm(change) for change in changes if not change.requirements]
        unchanged, *runs = self.executor.run([("Running the repro unchanged", script), *arms])
        status, detail = judge_repro(entry, script, unchanged, versions)
        reported, decided_by = plan.reported, deciding(repro)
        theirs = {name for name in reported if name in versions and same_release(versions[name], reported[name])}
        result = Result(
            entry=entry.id,
            status=status,
            detail=detail,
            output=tail(unchanged),
            versions={name: versions[name] for name in repro.packages},
            deciding=decided_by,
            substitutions=tuple(
                f"{name} {versions[name]} in place of {version}"
                for name, version in reported.items()
                if name in versions and name not in theirs
            ),
            on_reported_versions=bool(decided_by) and theirs.issuperset(decided_by),
            device=unchanged.device or next((run.device for run in runs if run.device), None),
            isolation=unchanged.isolation,
            date=min(run.date for run in (unchanged, *runs)),
            cached=any(run.cached for run in (unchanged, *runs)),
        )
        done = {text: run for (_, text), run in zip(arms, runs, strict=True)}
        if status != "reproduced":
            for text, run in {script: unchanged, **done}.items():
                self.executor.doubt(text, run)
            return result
        fixes = {number: self._fix(entry.fixes[number], done) for number in plan.fixes}
        return result.model_copy(update={"fixes": fixes, "traps": {n: self._trap(n, done) for n in plan.traps}})

    def _fix(self, fix: ReproChange, done: Mapping[str, Run]) -> FixOutcome:
        try:
            return self._pinned_fix(fix) if fix.requirements else self._judged(fix, self.executor, done)
        except NotRun as reason:
            return FixOutcome(status="not-run", detail=str(reason))

    def _pinned_fix(self, fix: ReproChange) -> FixOutcome:
        try:
            pinned = self._pinned(fix)
        except Unresolvable as reason:
            return FixOutcome(status="failed", detail=str(reason))
        if not pinned.pins.moves and not fix.edits:
            return FixOutcome(status="failed", detail="the reported versions satisfy it already")
        if pinned.untestable:
            detail = f"It also changes {', '.join(pinned.untestable)}, which the runner cannot install."
            return FixOutcome(status="not-run", detail=detail, pins=pinned.pins.requirements)
        executor = pinned.executor()
        outcome = self._judged(fix, executor, {})
        if outcome.status == "verified" and (broken := pinned.broken_import(executor, bool(fix.edits))):
            outcome = FixOutcome(status="failed", detail=broken)
        after = executor.versions
        return outcome.model_copy(update={"pins": pinned.command(after), "changes": pinned.changes(after)})

    def _judged(self, fix: ReproChange, executor: Executor, done: Mapping[str, Run]) -> FixOutcome:
        label, script = self._arm(fix)
        run = done.get(script) or executor.run([(label, script)])[0]
        executor.doubt(script, run)
        return judge_fix(run)

    def _trap(self, number: int, done: Mapping[str, Run]) -> TrapOutcome:
        trap = self.executors.entry.traps[number]
        try:
            label, script = self._arm(trap)
            pinned = self._pinned(trap) if trap.requirements else None
            if pinned and pinned.untestable:
                raise NotRun(f"It also changes {', '.join(pinned.untestable)}, which the runner cannot install.")
            executor = pinned.executor() if pinned else self.executor
            run = executor.run([(label, script)])[0] if pinned else done[script]
        except NotRun as reason:
            return TrapOutcome(status="not-run", detail=str(reason))
        outcome = judge_trap(trap, run)
        if outcome.status != "confirmed":
            executor.doubt(script, run)
        return outcome

    def _pinned(self, change: ReproChange) -> Pinned:
        if self.request is None:
            raise NotRun("It changes packages, and nothing is written to an environment given with --python.")
        return Pinned.resolve(change.requirements, self.executors, self.request, self.executor.versions)

    def _arm(self, change: ReproChange) -> tuple[str, str]:
        try:
            return f"Trying: {change.title}", edits.apply(self.executors.script, change.edits)
        except ValueError:
            raise NotRun("The plan names a fix or a trap of another repro.") from None
