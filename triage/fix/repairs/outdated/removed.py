"""Removed helpers that have no successor with the same call. The user's file gets a short definition instead."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.outdated.substitutes import SUBSTITUTES
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite import statements
from triage.rewrite.documents import Edit
from triage.rewrite.names import Ref, names_of

_NUMPY = {
    **{name: name for name in ("float", "int", "object", "str", "complex")},
    **{"Inf": "{}.inf", "infty": "{}.inf", "NaN": "{}.nan", "float_": "{}.float64", "product": "{}.prod"},
    **{"unicode_": "{}.str_", "string_": "{}.bytes_", "NAN": "{}.nan", "in1d": "{}.isin", "trapz": "{}.trapezoid"},
}
_MISSING = (
    r"cannot import name '(\w+)' from '(?:transformers|trl)|module '?(?:transformers|trl)'? has no attribute '?(\w+)|"
    r"No module named '(transformers\.data\.\w+)"
)
_OF_DOCUMENTS = r"\w+_(?:DOCSTRING|FOR_DOC|ARCHIVE_LIST|ARCHIVE_MAP)"
_OF_THE_BASE = ("PaddingStrategy", "TruncationStrategy", "TextInput", "PreTokenizedInput", "EncodedInput")


def fails_on_5(scene: Scene) -> bool:
    """For what transformers 5 takes without a word and reads differently, so that any later line may fail."""
    major = scene.rehearsal.workspace.packages.get("transformers", "").partition(".")[0] if scene.failure else ""
    return major.isdecimal() and int(major) >= 5


def library_bases(scene: Scene, name: str) -> list[str]:
    """The full names of the libraries' classes that a class of the user's extends."""
    own = (site for site in scene.nodes(ast.ClassDef) if getattr(site.node, "name", "") == name)
    refs = (Ref("", site.module, site.node) for site in own)  # type: ignore[arg-type]
    return [base for ref in refs for base in names_of(scene.project, ref) if "." in base]


def defined(site: Site, code: str, imports: tuple[str, ...] = ()) -> list[Edit]:
    """After the run of imports that the site is in, or else the last one before it. Nothing if the file has it."""
    module, body = site.module, site.module.tree.body
    top = next(node for node in (site.node, *module.ancestors(site.node)) if module.parents.get(node) is module.tree)
    position = body.index(top)  # type: ignore[arg-type]
    is_import = [isinstance(node, ast.Import | ast.ImportFrom) for node in body]
    position = next((at for at in range(position, -1, -1) if is_import[at]), 0)
    following = next((node for node, skip in zip(body[position:], is_import[position:], strict=True) if not skip), None)
    if following is None or code.strip() in module.code:
        return []
    first = min(node.lineno for node in [following, *getattr(following, "decorator_list", ())])
    earlier = body[: body.index(following)]
    start = module.document.line_starts[(earlier[-1].end_lineno or 0) if earlier else first - 1]
    header = "".join(f"{line}\n" for line in imports if site.at(following).importing(line))
    gap = "\n" * (2 - module.code[start : start + 2].count("\n"))
    return [module.document.edit(start, start, f"{header}\n\n{code.strip()}\n{gap}")]


def substituted(site: Site, name: str, code: str, imports: tuple[str, ...] = ()) -> list[Edit]:
    """A definition of `name` in place of the file's import of it, and of its uses through the library's module."""
    whole = site.at(site.module.tree)
    aliases = [item for item in whole.within(ast.alias) if _imported(item) == name]
    uses = [item for item in whole.within(ast.Attribute) if item.code in (f"transformers.{name}", f"trl.{name}")]
    if not (places := aliases or uses):
        return []
    first = min(places, key=lambda item: site.module.span(item.node))
    others = {item.code.split()[-1] for item in aliases} - {name}
    code = "\n\n\n".join([code.strip(), *(f"{other} = {name}" for other in sorted(others))])
    edits = [statements.without_alias(site.module, item.node) for item in aliases]  # type: ignore[arg-type]
    edits += [edit for item in uses for edit in item.replaced(name)]
    return [*edits, *defined(first, code, imports)]


def _imported(alias: Site) -> str:
    source = getattr(alias.statement.node, "module", None) or ""
    return alias.code.split()[0] if source.partition(".")[0] in ("transformers", "trl") else ""


def helper(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(_MISSING)
    if not (found and scene.stack):
        return
    here = scene.stack[0]
    names = [_imported(alias) for alias in here.within(ast.alias)] if found[3] else [found[1] or found[2]]
    for name in [name for name in names if name in SUBSTITUTES][:1]:
        new = SUBSTITUTES[name]
        yield Remedy(
            "completion-only-collator-removed" if "Completion" in name else "fix:removed-helper",
            f"`{name}` has been removed",
            "The installed release has nothing that takes the same arguments.",
            f"Define a `{name}` of your own, which {new.does}",
            substituted(here, name, new.code, new.imports),
            new.side_effect,
        )


def documentation(scene: Scene) -> Iterator[Remedy]:
    """Constants that a copied model class gives to its docstrings and to its list of checkpoints."""
    if not (scene.stack and scene.says(rf"cannot import name '{_OF_DOCUMENTS}' from 'transformers")):
        return
    here = scene.stack[0]
    names = [name for alias in here.within(ast.alias) if re.fullmatch(_OF_DOCUMENTS, name := _imported(alias))]
    for name in [name for name in names if scene.says(f"'{name}'")]:
        value = "{}" if name.endswith("MAP") else "[]" if name.endswith("LIST") else '""'
        title, cause = f"`{name}` has been removed", "It only served the library's documentation."
        yield Remedy(
            "fix:removed-helper", title, cause, "Define it as empty", substituted(here, name, f"{name} = {value}")
        )


def tokenizer_module(scene: Scene) -> Iterator[Remedy]:
    """transformers 5 serves some of its old tokenizer modules at run time, so `check` can't see what they lack."""
    found = scene.says(r"(?:cannot import name '\w+' from|No module named) '(transformers\.[\w.]*tokenization_\w+)")
    if found and scene.stack and isinstance(scene.stack[0].node, ast.ImportFrom):
        lines: dict[str, list[str]] = {}
        for alias in scene.stack[0].within(ast.alias):
            source = "transformers" + ".tokenization_utils_base" * alias.code.startswith(_OF_THE_BASE)
            lines.setdefault(source, []).append(alias.code)
        indent = scene.stack[0].module.document.indent_at(scene.stack[0].module.span(scene.stack[0].node)[0])
        code = f"\n{indent}".join(f"from {source} import {', '.join(names)}" for source, names in lines.items())
        title, cause = f"`{found[1]}` has been split up", "transformers 5 has one tokenizer class for each model."
        yield Remedy("fix:tokenizer-module", title, cause, "Import from the package", scene.stack[0].replaced(code))


def numpy_aliases(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"module 'numpy' has no attribute '\w+'|was removed in the NumPy 2"):
        edits = []
        for site in scene.nodes(ast.Attribute):
            owner, _, name = site.code.partition(".")
            edits += site.replaced(_NUMPY[name].format(owner)) if owner in ("np", "numpy") and name in _NUMPY else []
        cause = "NumPy 1.24 and 2.0 removed aliases of Python's own types and of its other names."
        yield Remedy("fix:numpy-alias", "An alias has been removed from NumPy", cause, "Use what it stood for", edits)


FOR_FAILURE = (helper, documentation, tokenizer_module, numpy_aliases)
