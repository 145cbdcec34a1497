"""One row of the table, and short ways to write the usual ones."""

import re
from dataclasses import dataclass, replace
from typing import Any

from triage.rewrite import Keyword, Name, Replace, Rewrite


@dataclass(frozen=True)
class Migration:
    owner: str
    """The call pattern of what took the keyword. Empty where `name` is a module, a name or an attribute, in full."""
    name: str
    advice: str
    """What to do now, as a fix's title."""
    rewrites: tuple[Rewrite, ...] = ()
    lost: str = ""
    """What no longer happens, or happens differently."""
    entry: str = ""
    """The entry about the same crash."""
    since: str = ""
    """The release that changed it, such as `transformers 5.0`. Only where `**kwargs` hides that from the index."""
    ignored: bool = False
    """It is still accepted, and does nothing."""
    if_value: str = ""
    """The row holds only for this literal."""
    value_only: bool = False
    """The keyword is still there, and only `if_value` is gone."""
    review_if: str = ""
    """A word whose presence in the file makes a safe rewrite one for review."""
    needs: str = ""
    """A package to install for the new code."""
    variants: tuple[tuple[str, str], ...] = ()
    """Other successors of a name, each after a pattern for the code that it suits. The first that is found counts."""

    def suited_to(self, code: str) -> "Migration":
        for pattern, new in self.variants:
            if re.search(pattern, code, re.IGNORECASE):
                return replaced(self.name, new, review=True, lost="The class is chosen by the names in this file.")
        return self

    @property
    def is_plain_rename(self) -> bool:
        """Of a keyword, whose value stays as it is and where it is."""
        first = self.rewrites[0] if self.rewrites else None
        return isinstance(first, Keyword) and bool(first.rename) and not (first.value or first.move_to)

    @property
    def successor(self) -> str:
        """The keyword or full name that takes its place, if one does."""
        first = self.rewrites[0] if self.rewrites else None
        return first.rename if isinstance(first, Keyword) else first.new if isinstance(first, Name) else ""


def _row(owner: str, name: str, advice: str, rewrite: Rewrite, review: bool, more: dict[str, Any]) -> Migration:
    return Migration(owner, name, advice, (replace(rewrite, applicability="review" if review else "safe"),), **more)


def renamed(owner: str, name: str, new: str, value: str = "", review: bool = False, **more: Any) -> Migration:
    advice = more.pop("advice", f"Replace `{name}` with `{new}`" if value else f"Rename `{name}` to `{new}`")
    rewrite = Keyword(call=owner, name=name, rename=new, value=value, if_value=more.get("if_value", ""))
    return _row(owner, name, advice, rewrite, review, more)


def dropped(owner: str, names: str, lost: str, review: bool = False, **more: Any) -> list[Migration]:
    """Safe only where the run stays the same without it."""
    rewrites = (Keyword(call=owner, name=n, remove=True, if_value=more.get("if_value", "")) for n in names.split())
    return [_row(owner, item.name, f"Remove `{item.name}`", item, review, {"lost": lost, **more}) for item in rewrites]


def unless_default(owner: str, name: str, default: str, lost: str, **more: Any) -> list[Migration]:
    """With no successor: harmless to remove at its old default, and for review otherwise."""
    return [*dropped(owner, name, "", if_value=default, **more), *dropped(owner, name, lost, review=True, **more)]


def moved(owner: str, name: str, to: str, build: str = "", new: str = "", **more: Any) -> Migration:
    rewrite = Keyword(call=owner, name=name, move_to=to, build=build, rename=new, position=more.pop("position", None))
    advice = f"Move `{name}` into `{build.rpartition('.')[2] or to}`" + (f", as `{new}`" if new else "")
    return _row(owner, name, advice, rewrite, False, more)


def replaced(old: str, new: str, review: bool = False, **more: Any) -> Migration:
    advice = f"Use `{new}`" if new else f"Remove `{old.rpartition('.')[2]}`"
    return _row("", old, more.pop("advice", advice), Name(old=old, new=new), review, more)


def rewritten(
    name: str, advice: str, *pairs: tuple[str, str], imports: tuple[str, ...] = (), review: bool = False, **more: Any
) -> Migration:
    """A name whose uses are replaced by other code. Each pair is a pattern and its replacement."""
    package, _, word = name.partition(".")
    rewrites = [
        Replace(
            old=old,
            new=new,
            imports=tuple(line for line in imports if re.search(rf"\b{line.split()[-1]}\b", new)),
            applicability="review" if review else "safe",
        )
        for old, new in pairs
    ]
    # The same, where it is reached through its package.
    rewrites += [replace(item, old=f"{package}.{item.old}") for item in rewrites if item.old.startswith(word)]
    return Migration("", name, advice, tuple(rewrites), **more)


def gone(module: str, names: str, advice: str, **more: Any) -> list[Migration]:
    """Names that no edit can replace."""
    return [Migration("", f"{module}.{name}", advice, **more) for name in names.split()]
