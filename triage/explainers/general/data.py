"""A dataset that lacks the column, split or config that the code names, or is mapped in the wrong way."""

import ast

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.lookups import key_of
from triage.explainers.general.rules import Rules
from triage.explainers.general.tables import columns_in_files
from triage.explainers.general.words import listed, names_in, nearest
from triage.quoting import quoted

rules = Rules("data")
explain = rules.explain

_SYNONYMS = (
    ("validation", "valid", "val", "dev", "eval"),
    ("text", "sentence", "content", "review", "document"),
    ("label", "labels", "target", "class", "category"),
)


def _choose(crash: Crash, kind: str, name: str, real: list[str], why: str, otherwise: str = "") -> Finding:
    alike = [other for group in _SYNONYMS if name in group for other in real if other in group]
    near = nearest(name, real, 0.7) or (alike[0] if len(alike) == 1 else "")
    return crash.says(
        f"The dataset has no {kind} {quoted(name)}" + (f", but it has {quoted(near)}" if near else ""),
        f"{f'It has {listed(real, 10)}.' if real else ''} {why}",
        edits.renamed(crash, name, near) if near else None,
        otherwise or (None if near else f"Use one of its {kind}s"),
        word=name,
    )


@rules.on(
    "Column {name} not in the dataset. Current columns in the dataset: {real}",
    "Column to remove {name} not in the dataset. Current columns in the dataset: {real}",
    "olumn name {name} not in the dataset. Current columns in the dataset: {real}",
    "Column '{name}' doesn't exist",
)
def no_column(crash: Crash, name: str, real: str = "") -> Finding:
    why = "A column is also gone once an earlier step, or an earlier run of the cell, has renamed or removed it."
    name = next(iter(names_in(name)), name)
    if name in ("train", "test", "validation"):
        cause = "`split=` already picked one, so a name in brackets now means a column."
        return crash.says("This is one split already", cause, f"Drop {quoted(f'[{name!r}]')}", word=name)
    return _choose(crash, "column", name, names_in(real) or columns_in_files(crash, name), why)


@rules.on('Unknown split "{name}". Should be one of {real}', "Bad split: {name}. Available splits: {real}")
def no_split(crash: Crash, name: str, real: str) -> Finding:
    fix = "Use one of its splits, or make your own with `train_test_split`"
    return _choose(crash, "split", name, names_in(real), 'A plain file loads as the single split "train".', fix)


@rules.on("BuilderConfig '{name}' not found. Available: {real}", "BuilderConfig {name} not found. Available: {real}")
def no_config(crash: Crash, name: str, real: str) -> Finding:
    return _choose(crash, "config", name, names_in(real), "The second argument of `load_dataset` is a config's name.")


@rules.on("Config name is missing.{}available configs: {real}")
def config_needed(crash: Crash, real: str) -> Finding:
    return crash.says(
        "This dataset has several configs, and none is the default",
        f"They are {listed(names_in(real), 10)}.",
        "Pass the one that you want as the second argument of `load_dataset`",
    )


@rules.on(types="KeyError")
def missing_key(crash: Crash) -> Finding | None:
    key, last = key_of(crash), crash.frames[-1].module if crash.frames else ""
    if "Invalid key" in crash.message and "first select a split" in crash.message:
        cause = "Without `split=`, `load_dataset` returns a `DatasetDict`, which is indexed by a split's name."
        return crash.says("All the splits are used where one is needed", cause, 'Pass `dataset["train"]`')
    if key and last == "datasets/dataset_dict.py":
        why = """This is a `DatasetDict`, whose keys are splits and not columns. Local files load as "train" alone, and
            `train_test_split` makes "train" and "test"."""
        return _choose(crash, "split", key, [], why, "Print the dataset to see its splits, and use one of those")
    in_map = crash.own and crash.through("arrow_dataset.py:apply_function")
    read_by_own = crash.frames[-2:-1] == (crash.frame,) or crash.workspace
    if key and (in_map or (last == "datasets/formatting/formatting.py" and read_by_own)):
        why = "A row has only the dataset's present columns: it has another name, or an earlier step removed it."
        fix = "Print `dataset.column_names`, and use the name that it shows"
        real = columns_in_files(crash, key)
        return _choose(crash, "column", key, real, why, "" if real else fix)
    return None


@rules.on(
    "Index {index#} out of range for dataset of size {size#}", "Invalid key: {index#} is out of bounds for size {size#}"
)
def past_last_row(crash: Crash, index: int, size: int) -> Finding:
    if not size:
        cause = "A filter removed every row, the files held none, or every column was removed."
        return crash.says("The dataset is empty", cause, "Print it after each step to see where the rows go")
    call = crash.line.call("select")
    span = call.args[0] if call and call.args else None
    fix = f"Limit the range with `min(n, len(dataset))`, here {size}"
    if call and isinstance(span, ast.Call) and len(span.args) == 1 and isinstance(call.func, ast.Attribute):
        limited = f"range(min({crash.line.text(span.args[0])}, len({crash.line.text(call.func.value)})))"
        return crash.says(_short(size, index), _COUNT, edits.replaced(crash, fix, crash.line.text(span), limited))
    return crash.says(_short(size, index), _COUNT, fix)


_COUNT = "The code assumes a larger dataset or split."


def _short(size: int, index: int) -> str:
    return f"The dataset has only {size} rows, and the code asks for row {index}"


@rules.on("Column({column}) changed from {before} to {after} in row {row#}", anywhere=True)
def mixed_json_types(crash: Crash, column: str, before: str, after: str, row: int) -> Finding:
    return crash.says(
        f"The JSON field {quoted(column.strip('/'))} mixes two types",
        f"It is {quoted(before)} in earlier rows and {quoted(after)} in row {row}. A column can have only one type.",
        "Write that field with the same type in every row, such as always a string",
    )


@rules.on("Bad characters from black list {}found in '{name}'")
def path_as_config(crash: Crash, name: str) -> Finding:
    return crash.says(
        f"{quoted(name)} was taken for the name of a dataset's configuration",
        "That is the second argument of `load_dataset`, and it cannot be a path.",
        "Pass the path as `data_dir=` or `data_files=`",
    )
