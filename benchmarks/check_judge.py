"""Which names and keywords the installed libraries reject in some scripts. It shares no code with triage.

    LIBRARIES/bin/python benchmarks/check_judge.py FOLDER...

It imports the libraries and inspects their real objects and signatures. The scripts are only parsed. A loader that
takes `**kwargs` is called on a tiny model or data set with the keyword. Each line of output is one fault, as JSON.
"""

import ast
import functools
import importlib
import inspect
import json
import re
import sys
import tempfile
import warnings
from pathlib import Path

import datasets
import tokenizers
import transformers

LIBRARIES = {"transformers", "trl", "peft", "accelerate", "datasets", "huggingface_hub", "torch"}
SCRATCH = tempfile.TemporaryDirectory()
UNKNOWN = object()


class Rejected(Exception):
    pass


def tree_of(path):
    if path.suffix == ".py":
        return ast.parse(path.read_bytes())
    body = []
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"]):
        text = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        try:
            tree = ast.parse(re.sub(r"(?m)^([ \t]*)[!%](.*\\\n)*.*", r"\1pass", text))
            body += ast.increment_lineno(tree, number * 1000).body
        except SyntaxError:
            pass
    return ast.Module(body, [])


def module(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and f"{name}.".startswith(f"{error.name}."):
            raise Rejected from None
    except Exception:
        pass
    return UNKNOWN  # It needs a package that is not installed.


def attribute(owner, name):
    if owner is UNKNOWN:
        return UNKNOWN
    try:
        return getattr(owner, name)
    except AttributeError:
        if inspect.ismodule(owner) and hasattr(owner, "__path__"):
            return module(f"{owner.__name__}.{name}")
        raise Rejected from None
    except Exception:
        return UNKNOWN


@functools.cache
def tiny_model():
    folder = f"{SCRATCH.name}/model"
    transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1)).save_pretrained(folder)
    return folder


@functools.cache
def words_in(package, pattern):
    """Options that only some models or file formats have, which the tiny one can't judge."""
    files = Path(package.__file__).parent.glob(pattern)
    return {word for path in files for word in re.findall(r"(?m)^ +(?:self\.)?(\w+) ?[:=]", path.read_text())}


@functools.cache
def loader_rejects(kind, keyword):
    try:
        if kind == "model" and keyword not in words_in(transformers, "models/*/configuration_*.py"):
            transformers.AutoModelForCausalLM.from_pretrained(tiny_model(), **{keyword: None})
        elif kind == "data" and keyword not in words_in(datasets, "packaged_modules/*/*.py"):
            (rows := Path(SCRATCH.name, "rows.json")).write_text('{"a": 1}\n')
            given = {"data_files": str(rows), "cache_dir": SCRATCH.name}
            datasets.load_dataset("json", **given | ({} if keyword in given else {keyword: None}))
    except Exception as error:
        return f"unexpected keyword argument '{keyword}'" in str(error)
    return False


def rejects(callee, keyword):
    owner = getattr(callee, "__self__", None)
    is_model = inspect.isclass(owner) and (
        issubclass(owner, transformers.PreTrainedModel) or "AutoModel" in owner.__name__
    )
    if is_model and callee.__name__ == "from_pretrained":
        return owner.__module__.startswith("transformers") and loader_rejects("model", keyword)
    if callee is datasets.load_dataset:
        return loader_rejects("data", keyword)
    try:
        parameters = inspect.signature(callee).parameters
    except (TypeError, ValueError):
        return False
    if keyword in parameters or any(item.kind is item.VAR_KEYWORD for item in parameters.values()):
        return False
    if hasattr(callee, "__wrapped__") and callee.__module__.startswith("huggingface_hub"):
        return f'"{keyword}"' not in inspect.getsource(module("huggingface_hub.utils._validators"))
    return True


@functools.cache
def instance(kind):
    """A real object of the kinds whose attributes scripts read."""
    if kind == "tokenizer":
        return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer(tokenizers.models.BPE()))
    arguments = transformers.TrainingArguments(f"{SCRATCH.name}/out")
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model())
    return {"arguments": arguments, "model": model}.get(kind) or transformers.Trainer(model, arguments)


class Judge(ast.NodeVisitor):
    """Reads from top to bottom with one table of names."""

    def __init__(self):
        self.names, self.dicts, self.faults = {}, {}, {}

    def fault(self, kind, name, node):
        self.faults.setdefault((kind, name, node.lineno), None)

    def value(self, node):
        if isinstance(node, ast.Name):
            return self.names.get(node.id, UNKNOWN)
        if isinstance(node, ast.Attribute):
            owner = self.value(node.value)
            is_object = any(owner is instance(kind) for kind in ("tokenizer", "arguments", "trainer"))
            if owner is instance("model"):
                return owner.push_to_hub if node.attr == "push_to_hub" else UNKNOWN
            try:
                is_open = inspect.ismodule(owner) or inspect.isclass(owner) or is_object
                return attribute(owner, node.attr) if is_open else UNKNOWN
            except Rejected:
                self.fault("attribute" if is_object else "name", node.attr, node)
        if isinstance(node, ast.Call) and (callee := self.value(node.func)) is not UNKNOWN:
            made = (
                getattr(callee, "__self__", callee) if getattr(callee, "__name__", "") == "from_pretrained" else callee
            )
            kinds = {"AutoTokenizer": "tokenizer", "TrainingArguments": "arguments", "Trainer": "trainer"}
            name = made.__name__ if inspect.isclass(made) and made.__module__.startswith("transformers") else ""
            kind = "model" if name.startswith("AutoModel") else kinds.get(name)
            is_remote = kind == "tokenizer" and "trust_remote_code" in ast.unparse(node)  # Its class is not installed.
            return instance(kind) if kind and not is_remote else UNKNOWN
        return UNKNOWN

    def visit_Try(self, node):
        if not any(isinstance(item, ast.Import | ast.ImportFrom) for item in node.body):
            self.generic_visit(node)

    def visit_If(self, node):
        if not re.search("version|_available|hasattr|TYPE_CHECKING", ast.unparse(node.test).replace("cuda.is_av", "")):
            self.generic_visit(node)

    def visit_IfExp(self, node):
        self.visit_If(node)

    def visit_Import(self, node):
        for alias in (alias for alias in node.names if alias.name.partition(".")[0] in LIBRARIES):
            try:
                found = module(alias.name)
                root = alias.name.partition(".")[0]
                self.names[alias.asname or root] = found if alias.asname else module(root)
            except Rejected:
                self.fault("name", alias.name, node)

    def visit_ImportFrom(self, node):
        for alias in node.names:
            self.names.pop(alias.asname or alias.name, None)
        if node.level or node.module.partition(".")[0] not in LIBRARIES:
            return
        try:
            source = module(node.module)
        except Rejected:
            return self.fault("name", node.module, node)
        for alias in (alias for alias in node.names if alias.name != "*"):
            try:
                self.names[alias.asname or alias.name] = attribute(source, alias.name)
            except Rejected:
                self.fault("name", alias.name, node)

    def visit_ClassDef(self, node):
        bases = [self.value(base) for base in node.bases]
        self.generic_visit(node)
        is_plain = not node.decorator_list and all(getattr(item, "name", "") != "__init__" for item in node.body)
        is_trainer = len(bases) == 1 and inspect.isclass(bases[0]) and issubclass(bases[0], transformers.Trainer)
        self.names[node.name] = type(node.name, (bases[0],), {}) if is_plain and is_trainer else UNKNOWN

    def visit_FunctionDef(self, node):
        outer = dict(self.names)
        self.names |= {item.arg: UNKNOWN for item in ast.walk(node.args) if isinstance(item, ast.arg)}
        self.generic_visit(node)
        self.names = outer | {node.name: UNKNOWN}

    def visit_Assign(self, node):
        self.visit(node.value)
        value = self.value(node.value)
        for target in (part for whole in node.targets for part in ast.walk(whole)):
            if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store):
                self.names[target.id] = value if target in node.targets else UNKNOWN
                self.dicts[target.id] = self.keys(node.value)

    def keys(self, node):
        if isinstance(node, ast.Dict):
            return [(key.value, key) for key in node.keys if isinstance(key, ast.Constant)]
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "dict":
            return [(item.arg, item) for item in node.keywords if item.arg]
        return self.dicts.get(getattr(node, "id", None), [])

    def visit_Attribute(self, node):
        if isinstance(node.ctx, ast.Load):
            self.value(node)
        self.generic_visit(node)

    def visit_Call(self, node):
        callee = self.value(node.func)
        for item in node.keywords if callee is not UNKNOWN else ():
            for keyword, place in [(item.arg, item)] if item.arg else self.keys(item.value):
                if rejects(callee, keyword):
                    self.fault("keyword", keyword, place)
        self.generic_visit(node)


def main():
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    for folder in map(Path, sys.argv[1:]):
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.ipynb")]):
            judge = Judge()
            try:
                judge.visit(tree_of(path))
            except (SyntaxError, ValueError, KeyError):
                print(json.dumps({"path": str(path), "kind": "unparsed", "name": "", "line": 0}))
            for kind, name, line in judge.faults:
                print(json.dumps({"path": str(path), "kind": kind, "name": name, "line": line}))


if __name__ == "__main__":
    main()
