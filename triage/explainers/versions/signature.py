"""A call with the wrong arguments, because an override predates its base method or a function has changed."""

from collections.abc import Iterator

from triage.answer import Finding, Fix, Location
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import in_words, quoted
from triage.releases.askers import REMOTE_CODE, callers_of
from triage.releases.callees import callees
from triage.releases.history import History, history_of
from triage.releases.names import public_name
from triage.releases.owners import Owners
from triage.releases.pin import pin_for
from triage.releases.signatures import FailedCall, binding, call_in, overridden, parameters, passing
from triage.verify.api_repro import arms_of, verification_of
from triage.verify.plan import Partner, Probe


def explain(case: Case) -> Iterator[Finding]:
    call = call_in(case.failure.message)
    if call is None or (case.api and case.api.explains):
        return
    owners = Owners(case.failure, f"{case.own_source}\n{case.report.text}", case.installed)
    names = callees(call.callee, case.failure, owners, call.keyword)
    method = None if names else _trainers_method(call, case)
    if method and not passing(method, call)[0] & method.index.bit(method.index.newest.version):
        names = [method.name]
    histories = (history_of(name, case.settings.cache_dir) for name in names)
    known = [history for history in histories if history and history.present]
    known = [history for history in known if len(known) == 1 or all(binding(history, call))]
    callee = known[0] if len(known) == 1 else None
    found = _override(call, callee, owners, case) or (_changed(call, callee, case) if callee else None)
    yield from filter(None, [found])


def _trainers_method(call: FailedCall, case: Case) -> History | None:
    """Before Python 3.10 the message has no class. A long name that `Trainer` defines is its own or an override's."""
    if call.owner or call.function.strip("_").count("_") < 2:
        return None
    history = history_of(f"transformers.Trainer.{call.function}", case.settings.cache_dir)
    return history if history and history.present else None


def _override(call: FailedCall, callee: History | None, owners: Owners, case: Case) -> Finding | None:
    if call.omitted or call.function in ("__init__", "forward", "__call__"):
        return None
    names = (
        overridden(callee)
        if callee
        else [f"{base}.{call.function}" for base in owners.bases_of(call.owner, call.function)]
    )
    bases = (history_of(name, case.settings.cache_dir) for name in names or _callers_method(call, case))
    base = next((item for item in bases if item and item.present), None if callee else _trainers_method(call, case))
    if base is None:
        return None
    index, installed = base.index, case.installed
    newer, argument = passing(base, call)
    # A method that the base class did not have yet was the subclass's to define as it liked.
    older = (base.present & ~newer) or (0 if callee else base.lacking & ~_after(base, -1, newer))
    last = case.failure.frames[-1] if case.failure.frames else None
    called_by_base = last is None or last.package == index.package or not case.failure.library_frame
    if not (newer & (installed.around(index) or -1) and older and (called_by_base or callee)):
        return None
    method = ".".join(base.name.split(".")[-2:])
    title = f"{quoted(call.callee)} was written for an older {index.package}"
    cause = (
        f"It overrides `{method}`, which takes `{argument}` in {wording.spans(index, newer)}. The override does not."
    )
    back = pin_for(index, older, installed, fails=newer, keep=callee.index.package if callee else "")
    finding_id = f"api:{callee.name}" if callee else f"override:{base.name}"
    if callee is None:
        edit = Fix(
            f"Add `{argument}=None` to the parameters of {quoted(call.callee)}, and pass it on to `super()`",
            cost="If the class is in a package or in a model's remote code, take a newer release of that instead.",
        )
        fixes = (edit, *([wording.pin_fix(back)] if back else []))
        return Finding(finding_id, title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED)
    binds, fails = binding(callee, call)
    inherits = sum(releases for _, releases in callee.inherited)
    later = _after(callee, binds | inherits, fails)
    pin = pin_for(callee.index, later, installed, fails=fails)
    if not fails or (installed.releases(callee.index) and not installed.releases(callee.index) & fails):
        return None
    cause += f" It fails in {wording.spans(callee.index, fails)}."
    failing = wording.installable(index, newer & installed.releases(index)) or wording.installable(index, newer)[:1]
    probe = None
    if pin and failing and call.given and not pin.together and wording.can_run(pin.package, installed):
        name = _public(base)
        probe = Probe(
            pin=pin.version, partner=Partner(name=name, fails=failing[-1], pin=back.version if back else None)
        )
    arms = arms_of(probe) if probe else {}
    versions = {package: installed.candidates(package) for package in (index.package, callee.index.package)}
    pins = [wording.pin_fix(item, arms.get(arm)) for item, arm in ((pin, "pin"), (back, "partner")) if item]
    verification = verification_of(finding_id, probe, versions, case.settings) if probe else wording.SOURCE_CHECKED
    return Finding(finding_id, title, cause, fixes=tuple(pins), verification=verification)


def _callers_method(call: FailedCall, case: Case) -> Iterator[str]:
    """For `self.method(...)` in a library: that method of the class which the calling function belongs to."""
    frame = case.failure.frames[-1] if case.failure.frames else None
    index = case.installed.index(frame.package) if frame and f"self.{call.function}(" in frame.code else None
    file = index.file(frame.module) if index and frame else None
    for symbol in file.facts if file and frame else ():
        owner, _, method = symbol.rpartition(".")
        if index and file and frame and method == call.function and f"{owner}.{frame.function}" in file.facts:
            yield from (f"{name}.{method}" for name in [public_name(index, owner, index.everything)] if name)


def _public(base: History) -> str:
    *_, owner, method = base.name.split(".")
    return f"{public_name(base.index, owner, base.present) or base.name.rpartition('.')[0]}.{method}"


def _after(history: History, cures: int, fails: int) -> int:
    """Only releases after the first that fails: before that, the class merely had no override yet."""
    ordered = history.index.versions(history.index.everything)
    start = next((number for number, version in enumerate(ordered) if history.index.bit(version) & fails), 0)
    return cures & history.index.bits_of(ordered[start:])


def _changed(call: FailedCall, callee: History, case: Case) -> Finding | None:
    index, installed = callee.index, case.installed
    caller = next(iter(callers_of(case.failure)), None)
    if call.keyword or (caller and caller.package == index.package):
        return None
    # Code that a library generated, or a report with no frames, does not show who made the call.
    is_own = caller is not None and caller.package is None and caller.path != "<string>"
    package = caller.package if caller else None
    binds, fails = binding(callee, call)
    if not (binds and fails & (installed.around(index) or -1)):
        return None
    pin = pin_for(index, binds, installed, fails=fails, keep=package or "")
    if pin is None:
        return None
    # An argument that is left out may be a slip, unless the releases that take the call have no such argument.
    known = {name for item in callee.definitions if item.releases & index.bit(pin.version) for name in parameters(item)}
    is_new = bool({*call.omitted} - known)
    may_be_a_slip = is_own or (call.omitted and not package)
    if may_be_a_slip and not (is_new or _is_recent(callee, pin.version, fails & installed.around(index))):
        return None
    what = f"without {in_words(map(quoted, call.omitted))}" if call.omitted else "with that many arguments"
    who = wording.library(package, installed) if package else "your code" if is_own else "the calling code"
    fixes = [wording.pin_fix(pin)]
    if is_own and not pin.upgrade:
        fixes.insert(
            0, Fix(f"Change the call to fit the signature that `help({callee.name.removesuffix('.__init__')})` shows")
        )
    elif package and package != REMOTE_CODE and not pin.upgrade and wording.has_later_release(package, installed):
        fixes.append(wording.upgrade_fix(package))
    return Finding(
        f"signature:{callee.name}",
        f"`{callee.name.removesuffix('.__init__')}` takes other arguments in {installed.label(index.package)}",
        f"{wording.opening(who)} calls it {what}, which works in {wording.spans(index, binds)}.",
        location=Location.of(caller, call.function) if caller and is_own else None,
        fixes=tuple(fixes),
        verification=wording.SOURCE_CHECKED,
    )


def _is_recent(callee: History, cure: str, theirs: int) -> bool:
    """Whether the reporter's release is known, and within two years of one that takes the call."""
    index = callee.index
    dates = [release.date for release in index.listed(index.bit(cure)) + index.listed(theirs)[:1] if release.date]
    return len(dates) == 2 and abs((dates[0] - dates[1]).days) < 730
