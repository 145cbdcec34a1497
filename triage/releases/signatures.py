"""In which releases a function takes the arguments that a failed call passed."""

from dataclasses import dataclass

from triage.releases import resolve
from triage.releases.history import History
from triage.releases.index import PackageIndex
from triage.releases.resolve import Definition, releases_of
from triage.report.parse import python_errors


@dataclass(frozen=True)
class FailedCall:
    """What an error shows of a call. Exactly one of `keyword`, `given` and `omitted` is set."""

    callee: str
    keyword: str = ""
    given: int = 0
    """How many positional arguments it passed, `self` included."""
    omitted: tuple[str, ...] = ()

    @property
    def owner(self) -> str:
        return self.callee.rpartition(".")[0]

    @property
    def function(self) -> str:
        name = self.callee.rpartition(".")[2]
        return "__init__" if name.strip("_") == "init" else name


def call_in(message: str) -> FailedCall | None:
    if unexpected := python_errors.unexpected_keyword(message):
        return FailedCall(unexpected.callee, keyword=unexpected.keyword)
    if surplus := python_errors.surplus_arguments(message):
        return FailedCall(surplus.callee, given=surplus.given)
    if missing := python_errors.missing_arguments(message):
        return FailedCall(missing.callee, omitted=missing.names)
    return None


def binding(history: History, call: FailedCall) -> tuple[int, int]:
    """The releases in which the call binds, and those in which it fails as it did."""
    binds = fails = 0
    for function in (item for item in history.definitions if item.kind == "def"):
        for fewest, most, required, releases in _arities(history.index, function):
            names = parameters(function)
            if len(names) <= 1 and (most is None or "**" in function.words):  # It only hands its arguments on.
                continue
            if call.keyword:
                failing = call.keyword not in names and "**" not in function.words
            elif call.given:
                failing = most is not None and call.given > most
            else:
                failing = any(name in (*names[:fewest], *required) for name in call.omitted)
            binds, fails = (binds, fails | releases) if failing else (binds | releases, fails)
    return binds & ~fails, fails


def parameters(function: Definition) -> tuple[str, ...]:
    return tuple(word for word in function.words[1:] if word.isidentifier())


def passing(history: History, call: FailedCall) -> tuple[int, str]:
    """The releases of a base method that have the argument which an override refused, and that argument's name."""
    found, name = 0, call.keyword
    for function in (item for item in history.definitions if item.kind == "def"):
        names = parameters(function)
        if call.keyword in names or (call.given and len(names) >= call.given):
            found, name = found | function.releases, call.keyword or names[call.given - 1]
    return found, name


def overridden(history: History) -> list[str]:
    """The full names, in other packages, of the method that this one overrides."""
    owner, _, method = history.name.rpartition(".")
    classes = (item for item in resolve.resolve(history.index, owner) if item.kind == "class")
    bases = (base for item in classes for base in resolve.lineage(history.index, item))
    return list(dict.fromkeys(f"{base.origin}.{method}" for base in bases if base.origin))


def _arities(index: PackageIndex, function: Definition) -> list[tuple[int, int | None, list[str], int]]:
    """An index that does not record them counts every parameter as positional and as required."""
    found = [
        (int(words[1]), None if words[2] == "*" else int(words[2]), words[3:], releases & function.releases)
        for words, releases in resolve.stated(index, function.module, function.symbol, "args")
    ]
    count = len(parameters(function))
    unrecorded = releases_of([function]) & ~resolve.union(item[3] for item in found)
    return [*found, (count, count, [], unrecorded)]
