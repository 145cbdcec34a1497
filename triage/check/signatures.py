"""The keywords that a callee takes, be it a library's or a user's subclass of one."""

import ast
import functools
import re
from dataclasses import dataclass, replace

from triage.check.libraries import Item, Libraries
from triage.releases import resolve
from triage.rewrite.modules import Module
from triage.rewrite.names import Ref, bases_of
from triage.rewrite.project import Project

# Decorators that pass every keyword on. Any other may take some for itself.
_TRANSPARENT = re.compile(
    r"@(?:staticmethod|classmethod|dataclass|overload|override|abstractmethod|contextmanager|no_grad|inference_mode|"
    r"lru_cache|cache|deprecate_kwarg|deprecated|experimental|\w*docstrings?\w*|transmit_format|fingerprint_transform|"
    r"future_compatible|validate_hf_hub_args|_deprecate_positional_args|_deprecate_arguments|_deprecate_method|requires)"
)
_HUB_LEGACY = ("proxies", "resume_download", "force_filename", "local_dir_use_symlinks")
TOKENIZER = "transformers.PreTrainedTokenizerBase"


@dataclass(frozen=True)
class Signature:
    name: str
    """The library's callable, by a name that the index knows."""
    keywords: tuple[str, ...] = ()
    open: bool = True
    """It may take others too."""
    bases: tuple[str, ...] = ()
    """The same callable on each ancestor."""
    ordered: bool = False
    """`keywords` are in the order of the positional arguments."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.bases


@functools.lru_cache(4096)
def typed(name: str) -> str:
    """A reference's name with what a loader returns spelled as an instance of a class."""
    name = re.sub(r"^transformers\.[\w.]*Tokenizer\w*(?:\.from_pretrained)?\(\)", f"{TOKENIZER}()", name)
    name = re.sub(r"^transformers\.AutoModel\w*\.from_pretrained\(\)", "transformers.PreTrainedModel()", name)
    return name.replace(".from_pretrained()", "()")


@functools.lru_cache(4096)
def of_library(libraries: Libraries, name: str) -> Signature:
    owner, instance, member = typed(name).removesuffix(".__init__").partition("()")
    if member.count(".") > 1:  # What an attribute holds or a method returns is not known.
        return Signature("")
    if instance and ("()" in member or not member or not _class(libraries, owner)):
        return Signature(owner + member.replace("()", ""))
    name = owner + member
    parent, _, last = name.rpartition(".")
    if item := _class(libraries, name):
        classes, is_whole = libraries.lineage(item)
        return replace(
            _constructor(libraries, name, classes, is_whole), bases=tuple(c.definition.name for c in classes)
        )
    item = _class(libraries, parent) if parent else None
    bases = tuple(f"{base.definition.name}.{last}" for base in libraries.lineage(item)[0]) if item else ()
    signature = _function(libraries, name, libraries.find(name).items)
    # The object is of some subclass, whose own method may take more.
    return replace(signature, bases=bases, open=signature.open or (bool(instance) and ".PreTrained" in owner))


def _class(libraries: Libraries, name: str) -> Item | None:
    items = libraries.find(name).items
    return items[0] if len(items) == 1 and items[0].definition.kind == "class" else None


def _function(libraries: Libraries, name: str, items: tuple[Item, ...]) -> Signature:
    # `from .load import load` gives a module and a function one name. It is the function that is called.
    definitions = [item.definition for item in items if item.definition.kind != "module"]
    words = [word for item in definitions for word in item.words[1:]]
    if not definitions or any(item.kind != "def" for item in definitions):
        return Signature(name)
    # A stub leaves out what compiled code also takes, such as torch's `axis` for `dim`.
    if not all(item.has_source for item in items):
        return Signature(name)
    if "@validate_hf_hub_args" in words:
        words += _HUB_LEGACY if libraries.at_least("huggingface-hub 1.0") else ["use_auth_token"]
    is_open = "**" in words or "@property" in words or not _is_transparent(words)
    keywords = (word for word in words if word.isidentifier() and word not in ("self", "cls"))
    return Signature(name, tuple(dict.fromkeys(keywords)), is_open, ordered=len(definitions) == 1)


def _is_transparent(words: list[str] | tuple[str, ...]) -> bool:
    return all(_TRANSPARENT.fullmatch(word) for word in words if word.startswith("@"))


def _constructor(libraries: Libraries, name: str, classes: tuple[Item, ...], is_whole: bool) -> Signature:
    def own(item: Item, member: str) -> tuple[Item, ...]:
        owner = item.definition
        found = resolve.defined(item.index, owner.module, f"{owner.symbol}.{member}", owner.releases)
        return tuple(Item(item.index, inner) for inner in found)

    for position, item in enumerate(classes):
        if not _is_transparent(item.definition.words) or own(item, "__new__"):
            break
        if init := own(item, "__init__"):
            # Before it may come a base that could not be read, with a constructor of its own.
            is_first = is_whole or all(len(earlier.definition.words) <= 2 for earlier in classes[:position])
            return _function(libraries, name, init) if is_first else Signature(name)
        if "@dataclass" in item.definition.words:
            if any(own(base, "__init_subclass__") for base in classes):
                break
            holders = (base for base in reversed(classes[position:]) if "@dataclass" in base.definition.words)
            fields = (field for base in holders for field, kind in base.members().items() if kind == "field")
            return Signature(name, tuple(dict.fromkeys(fields)), not is_whole)
    return Signature(name)


def signature_of(project: Project, libraries: Libraries, ref: Ref, depth: int = 0) -> Signature | None:
    """None for the user's own code, unless it hands its keywords to a library."""
    if ref.module is None:
        return of_library(libraries, ref.name)
    node, suffix = ref.node, ref.name.removeprefix(".super()").removeprefix("()").removesuffix(".__init__")
    if not isinstance(node, ast.ClassDef) or depth > 8 or ref.name == "()" or not re.fullmatch(r"(\.\w+)?", suffix):
        return None
    is_own = not ref.name.startswith(".super()")
    decorators = [ast.unparse(item).partition("(")[0].rpartition(".")[2] for item in node.decorator_list]
    bound = ref.module.bindings.get((node, suffix[1:] or "__init__"), []) if is_own else []
    own: list[str] = []
    if is_own and set(decorators) - {"dataclass"}:
        return None
    if bound:
        method = bound[-1].node
        if not isinstance(method, ast.FunctionDef) or not _forwards(ref.module, method):
            return None
        own = [item.arg for item in (*method.args.args[1:], *method.args.kwonlyargs)]
    elif is_own and decorators and not suffix:
        own = fields_of(node)
    bases = bases_of(project, ref)
    if len(bases) > 1 and (not own or bound or depth > 2 or len(bases) > 6):
        return None
    found = [signature_of(project, libraries, base.then(suffix), depth + 1) if base else None for base in bases]
    if own and not bound and len(found) != 1:
        return _joined(node.name, own, found)
    if len(found) != 1 or found[0] is None:
        return None
    return replace(found[0], keywords=(*own, *found[0].keywords), ordered=found[0].ordered and not own)


def _joined(name: str, own: list[str], bases: list[Signature | None]) -> Signature | None:
    """A dataclass with no base, or with several."""
    known = [base for base in bases if base]
    if len(known) < len(bases):
        return None
    libraries = [base for base in known if "." in base.name]
    keywords = (*own, *(keyword for base in known for keyword in base.keywords))
    names = tuple(spelling for base in libraries for spelling in base.names)
    return Signature(libraries[0].name if libraries else name, keywords, any(base.open for base in known), names)


def fields_of(node: ast.ClassDef) -> list[str]:
    return [
        item.target.id for item in node.body if isinstance(item, ast.AnnAssign) and isinstance(item.target, ast.Name)
    ]


def _forwards(module: Module, method: ast.FunctionDef) -> bool:
    """Whether its `**kwargs` go to the same method of `super()`, and nowhere else."""
    name = method.args.kwarg.arg if method.args.kwarg else None
    uses = [module.parents[node] for node in ast.walk(method) if isinstance(node, ast.Name) and node.id == name]
    if len(uses) != 1 or not isinstance(uses[0], ast.keyword) or uses[0].arg or method.decorator_list:
        return False
    callee = ast.unparse(getattr(module.parents[uses[0]], "func", method.args))
    return callee.startswith("super(") and callee.endswith(f").{method.name}")
