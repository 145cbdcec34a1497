"""Where a name went, in the releases that lack it."""

from collections import Counter

from triage.releases import resolve
from triage.releases.history import History
from triage.releases.names import public_name
from triage.releases.resolve import module_of

_SYMBOLS_FOLLOWED = 8


def moved_to(history: History, among: int) -> str | None:
    """How these releases spell the same thing, if the index shows it."""
    among &= history.lacking
    if not among or not history.present:
        return None
    if history.kind == "keyword":
        return _renamed_keyword(history, among)
    if history.kind == "module":
        return _moved_module(history, among)
    if history.kind == "name":
        return _moved_name(history, among)
    return None


def _renamed_keyword(history: History, among: int) -> str | None:
    callee, _, keyword = history.name.removesuffix("=)").partition("(")
    for function in history.definitions:
        for (_, old, new), _ in resolve.stated(history.index, function.module, function.symbol, "renamed"):
            if old == keyword and any(new in item.words and item.releases & among for item in history.definitions):
                return f"{callee}({new}=)"
    return None


def _moved_name(history: History, among: int) -> str | None:
    """A namesake that lived beside the name for long is something else, unless the name was an alias of it."""
    index = history.index
    name = public_name(index, history.name.rpartition(".")[2], among)
    is_code = any(item.kind in ("def", "class") for item in history.definitions)
    if name is None or name == history.name or "._" in name or not is_code:
        return None
    known = {item.name for item in history.definitions}
    namesakes = [item for item in resolve.resolve(index, name) if item.name not in known and item.kind != "foreign"]
    together = resolve.releases_of(namesakes) & history.present
    return None if together.bit_count() * 2 > history.present.bit_count() else name


def _moved_module(history: History, among: int) -> str | None:
    """The module that now defines most of this one's classes and functions."""
    index, path = history.index, history.name.replace(".", "/")
    file = index.file(f"{path}.py") or index.file(f"{path}/__init__.py")
    facts = file.facts if file else {}
    symbols = [
        symbol
        for symbol, known in facts.items()
        if symbol.isidentifier() and symbol[0] != "_" and any(text.startswith(("class", "def")) for text in known)
    ][:_SYMBOLS_FOLLOWED]
    votes = Counter(
        home
        for symbol in symbols
        for home in map(module_of, index.homes(symbol)[:_SYMBOLS_FOLLOWED])
        if any(item.kind != "import" for item in resolve.defined(index, home, symbol, among))
    )
    # Sibling modules may define the same functions, so one that kept the name wins.
    name = history.name.rpartition(".")[2].strip("_")
    likely = [home for home, count in votes.most_common() if count * 2 > len(symbols)]
    return next((home for home in likely if home.rpartition(".")[2].strip("_") == name), next(iter(likely), None))
