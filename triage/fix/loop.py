"""Check, then rehearse, explain and rewrite until the command trains."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from triage import logs
from triage.answer import Finding
from triage.check import Checked
from triage.fix import account, static
from triage.fix.doubts import Doubt, doubt_about, held_reply, last_doubt
from triage.fix.proposals import Proposal, proposals
from triage.fix.rehearse import Rehearsal, Setup, Stage
from triage.fix.result import Change, Outcome, Repair
from triage.fix.sources import Sources
from triage.report import Failure
from triage.report.parse import python_errors
from triage.rewrite.project import Project

_BAD_EDITS = ("SyntaxError", "IndentationError")
_WRONG_NAMES = ("NameError", "UnboundLocalError", "KeyError")
_WRONG_CALL = re.compile(r"'(\w+)' is an invalid keyword|(\w+)\(\) missing \d")


@dataclass(frozen=True)
class _State:
    texts: Mapping[str, str]
    changes: tuple[Change, ...]
    rehearsal: Rehearsal
    doubt: Doubt | None
    requirements: tuple[str, ...] = ()
    pinned: tuple[Finding, ...] = ()


@dataclass
class Loop:
    stage: Stage
    checked: Checked
    sources: Sources
    rounds: int
    overlays: contextlib.ExitStack
    confirm: Callable[[str], bool]
    progress: Callable[[str], None]
    history: list[Rehearsal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def run(self, setup: Setup) -> Repair:
        has_errors = any(problem.severity == "error" for problem in self.checked.problems)
        fixed = self.checked.fix(review=True) if has_errors else self.checked
        state = _State(
            fixed.changed or {}, tuple(static.changes_of(fixed.applied)), *self._rehearse(fixed.changed or {}, setup)
        )
        by_check = dict(state.texts)
        while not state.rehearsal.passed and not state.doubt and self._has_time():
            if (better := self._improve(state) or self._settle(state)) is None:
                break
            state = better
        state = self._needed(state, by_check)
        return self._result(state)

    def _used(self) -> set[str]:
        return static.used_files(self.sources, self.stage.command, self.history)

    def _has_time(self) -> bool:
        if self.stage.count >= self.rounds:
            self.notes.append(f"Stopped after {self.stage.count} rehearsals. `--rounds` allows more.")
        elif time.monotonic() >= self.stage.deadline:
            self.notes.append("Stopped at the deadline. `--timeout` allows longer.")
        return self.stage.count < self.rounds and time.monotonic() < self.stage.deadline

    def _rehearse(self, texts: Mapping[str, str], setup: Setup) -> tuple[Rehearsal, Doubt | None]:
        """Again, with more of it real, for as long as the rehearsal may be the cause of its own failure."""
        while True:
            self.progress(f"Rehearsal {self.stage.count + 1}")
            rehearsal = self.stage.rehearse(self.sources.contents(texts), setup)
            doubt = None if rehearsal.passed else doubt_about(rehearsal)
            if doubt and doubt.setup and doubt.setup.disregarded != setup.disregarded:
                self.notes.append(doubt.why)
                rehearsal, doubt = replace(rehearsal, setup=doubt.setup), None
            self.history.append(rehearsal)
            faults = [dict(record) for record in rehearsal.records("fault")]
            logs.event("rehearsed", ended=rehearsal.signature, doubt=doubt and doubt.why, faults=faults)
            if not (doubt and doubt.setup and self._has_time()):
                return rehearsal, doubt
            setup = doubt.setup

    def _improve(self, state: _State) -> _State | None:
        """The first proposal that moves the failure. The others are undone by leaving them out of the next copy."""
        earlier = list(self.history)
        tried: list[object] = []
        for proposal in self._proposals(state):
            key = (proposal.texts, proposal.requirements)
            if key in tried or not any(key):
                continue
            if not self._has_time():
                return None
            tried.append(key)
            self.progress(f"Trying: {proposal.changes[0].finding.fixes[0].title}")
            after = self._attempt(state, proposal)
            is_models = proposal.changes[0].origin == "model"
            if after and (after.rehearsal.passed or (not is_models and _has_moved(state, after, earlier))):
                return after
            if is_models:
                self.notes.append("The model's patch did not pass its rehearsal, so it is left out.")
        return None

    def _proposals(self, state: _State) -> Iterator[Proposal]:
        sources, used = self.sources.edited(state.texts), self._used()
        yield from proposals(state.rehearsal, sources, used)
        fixed = static.rechecked(self.checked, state.texts).fix(review=True)
        if applied := [problem for problem in fixed.applied if problem.location.path in used]:
            texts = {path: text for path, text in (fixed.changed or {}).items() if path in used}
            yield Proposal(tuple(static.changes_of(applied)), texts)
        if self.stage.pipeline.settings.llm and not last_doubt(state.rehearsal):
            from triage.fix.patch import patch
            from triage.llm.backend import ModelFailed

            self.progress("Asking the model")
            left = account.left_by(state.rehearsal, Project(sources))[0]
            try:
                proposal = patch(self.stage.pipeline.model, state.rehearsal, left, sources, used)
            except ModelFailed as error:
                self.notes.append(f"The model did not help: {error}.")
                return
            diff = proposal.changes[0].finding.fixes[0].diff
            if self.stage.is_sandboxed or self.confirm(
                f"The model wrote this patch:\n{diff}\nRun it without a sandbox?"
            ):
                yield proposal
            else:
                self.notes.append("The model's patch was not run, since there is no sandbox and it was not approved.")

    def _attempt(self, state: _State, proposal: Proposal) -> _State | None:
        setup, texts = state.rehearsal.setup, {**state.texts, **proposal.texts}
        if not proposal.requirements:
            rehearsal, doubt = self._rehearse(texts, setup)
            changes = (*state.changes, *proposal.changes)
            return replace(state, texts=texts, changes=changes, rehearsal=rehearsal, doubt=doubt)
        from triage.fix.pins import pinned
        from triage.verify.result import NotRun

        try:
            wanted = (*state.requirements, *proposal.requirements)
            exact, folder = self.overlays.enter_context(pinned(wanted, self.history[0], self.progress))
        except NotRun as error:
            self.notes.append(f"`{' '.join(proposal.requirements)}` was not tried. {error}")
            return None
        rehearsal, doubt = self._rehearse(texts, replace(setup, overlay=folder))
        findings = (*state.pinned, proposal.changes[0].finding)
        return replace(state, rehearsal=rehearsal, doubt=doubt, requirements=exact, pinned=findings)

    def _settle(self, state: _State) -> _State | None:
        """Before a failure is left with the user, rule out the small model as its cause."""
        doubt = last_doubt(state.rehearsal)
        if doubt and doubt.setup and self._has_time():
            rehearsal, doubt = self._rehearse(state.texts, doubt.setup)
            return replace(state, rehearsal=rehearsal, doubt=doubt)
        if held := held_reply(state.rehearsal):
            return replace(state, doubt=held)
        self.notes += [doubt.why] if doubt else []
        return None

    def _needed(self, state: _State, by_check: Mapping[str, str]) -> _State:
        """Without check's edits to files that the command does not use, or to a command that passes as it is."""
        used = self._used()
        texts = {path: text for path, text in state.texts.items() if path in used or text != by_check.get(path)}
        if used and not state.rehearsal.passed:  # It may have stopped before it reached them.
            texts = dict(state.texts)
        changes = tuple(item for item in state.changes if item.origin != "check" or _path_of(item) in {*texts, *used})
        only_check = all(item.origin == "check" for item in changes) and not state.requirements
        if texts and only_check and state.rehearsal.passed and not static.is_certain(self.checked, used):
            rehearsal, _ = self._rehearse({}, state.rehearsal.setup)
            state, texts, changes = (
                (replace(state, rehearsal=rehearsal), {}, ()) if rehearsal.passed else (state, texts, changes)
            )
        if texts.keys() != state.texts.keys():
            self.notes.append("`triage check` finds outdated code that this command does not reach.")
        return replace(state, texts=texts, changes=changes if texts else ())

    def _result(self, state: _State) -> Repair:
        rehearsal, project = state.rehearsal, Project(self.sources.edited(state.texts))
        left = [] if rehearsal.passed else account.left_by(rehearsal, project) if not state.doubt else []
        left += [account.cannot_judge(rehearsal, state.doubt.why, project)] if state.doubt else []
        outcome: Outcome = "partial" if state.texts or state.requirements else "stuck"
        if rehearsal.passed and not state.requirements:
            outcome = "fixed" if state.texts else "healthy"
        seconds = sum(item.seconds for item in self.history)
        return Repair(
            outcome,
            self.stage.root,
            self.stage.count,
            account.account_of(rehearsal, self.stage.is_sandboxed, seconds),
            state.changes,
            left=(*state.pinned, *left),
            advice=tuple(rehearsal.advice()),
            requirements=state.requirements,
            python=rehearsal.workspace.python,
            notes=tuple(dict.fromkeys([*self.notes, *account.limits_of(rehearsal)])),
            diff=self.sources.diff(state.texts),
            before=self.sources.contents({path: self.sources[path] for path in state.texts}),
            after=self.sources.contents(state.texts),
        )


def _has_moved(before: _State, after: _State, earlier: Sequence[Rehearsal]) -> bool:
    """To a new failure that comes no earlier, and that is not on a line that the edit added."""
    rehearsal, failure = after.rehearsal, after.rehearsal.failure
    if rehearsal.timed_out or rehearsal.progress < before.rehearsal.progress:
        return False
    frame = failure.own_frame if failure else None
    diffs = (change.finding.fixes[0].diff for change in after.changes[len(before.changes) :])
    lines = [line for diff in diffs for line in diff.split("\n")]
    is_new = frame and any(line[:1] == "+" and line[1:].strip() == frame.code for line in lines)
    if rehearsal.signature in {item.signature for item in earlier}:  # Unless it is the same mistake on another line.
        places = {item.failure.own_frame.code for item in earlier if item.failure and item.failure.own_frame}
        return bool(frame and frame.code not in places and not is_new)
    return not (is_new and failure and _is_the_edits(failure, lines))


def _is_the_edits(failure: Failure, diff: Sequence[str]) -> bool:
    """Of a failure on a line that an edit wrote. A line that was only changed may have had a second fault."""
    removed = " ".join(line for line in diff if line[:1] == "-")
    if not removed or failure.type in _BAD_EDITS:
        return True
    name = python_errors.subject(failure.message) if failure.type in _WRONG_NAMES else ""
    if found := _WRONG_CALL.search(failure.message) if failure.type == "TypeError" else None:
        name = next(filter(None, found.groups()))
    added = " ".join(line for line in diff if line[:1] == "+")
    return name in re.findall(r"\w+", added) and name not in re.findall(r"\w+", removed)


def _path_of(change: Change) -> str:
    return change.finding.location.path if change.finding.location else ""
