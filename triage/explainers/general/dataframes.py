"""A pandas table that lacks a column or a row, or a file that pandas cannot read."""

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.lookups import holder_of, key_of
from triage.explainers.general.rules import Rules
from triage.explainers.general.tables import columns_in_files
from triage.explainers.general.words import either, listed, names_in, nearest
from triage.quoting import quoted

rules = Rules("dataframe")
explain = rules.explain


@rules.on(types="KeyError")
def no_column(crash: Crash) -> Finding | None:
    if crash.own or not crash.through("pandas/core/"):  # Under `apply`, the reporter's own dict may lack the key.
        return None
    key = key_of(crash)
    if key.isdigit() or (key and crash.through("indexing.py:_get_label")):
        return crash.says(
            f"pandas has no row or column labelled {quoted(key)}",
            "Brackets look up a label, and not a position. After a split or a filter the row labels have gaps.",
            "Use `.iloc[...]` for a position, or call `.reset_index(drop=True)` first",
        )
    names = [key] if key else [name for name in names_in(crash.message.strip('"')) if name != "object"]
    if not names:
        return None
    holder, real = holder_of(crash, names[0]), columns_in_files(crash, names[0])
    near = nearest(names[0], real)
    return crash.says(
        f"{either(holder, 'The DataFrame')} has no column {listed(names)}",
        f"Its file has {listed(real, 10)}."
        if real
        else "The name differs, in case or spaces too, or an earlier step dropped it, or the table is empty.",
        edits.renamed(crash, names[0], near) if near else "Print its `.columns`, and use one of those",
        word=names[0],
    )


@rules.on("Error tokenizing data{}Expected {expected#} fields in line {line#}, saw {found#}")
def ragged_csv(crash: Crash, expected: int, line: int, found: int) -> Finding:
    return crash.says(
        f"Line {line} of the CSV file has {found} fields, and the lines before it have {expected}",
        "A value has the separator in it without quotes, or the file uses another separator or is not CSV.",
        "Correct that line, or pass the right `sep=`",
    )


@rules.on("Expected object or value", "Trailing data", types="ValueError")
def pandas_json(crash: Crash) -> Finding | None:
    if not crash.through("pandas/io/json/"):
        return None
    if "Trailing" in crash.message:
        fix = edits.with_keyword(crash, "Pass `lines=True`", "read_json", "lines", "True")
        return crash.says("The file holds one JSON value per line", "pandas reads it as a single value.", fix)
    return crash.says(
        "What `read_json` got is not JSON in the expected layout",
        "If the path does not exist, pandas may parse the path itself. With `lines=True`, each line must be one value.",
        "Check that the file exists, and use `lines=True` only for JSON Lines",
        general=True,
    )


@rules.on("single positional indexer is out-of-bounds", "positional indexers are out-of-bounds")
def past_last_position(crash: Crash) -> Finding:
    return crash.says(
        "The DataFrame has fewer rows or columns than `.iloc` asks for",
        "It is empty after a filter, or the position comes from another table or from the old index.",
        "Compare the position with its `.shape`",
    )


@rules.on("first argument must be an iterable of pandas objects")
def concat_needs_a_list(crash: Crash) -> Finding:
    call = crash.line.call("concat")
    tables = [crash.line.text(node) for node in call.args] if call else []
    old = crash.line.text(call) if call and not call.keywords else ""
    new = f"{old.partition('(')[0]}([{', '.join(tables)}])"
    cause = "Its second argument is the axis, and not another table."
    return crash.says("`concat` takes its tables as one list", cause, edits.replaced(crash, "Add brackets", old, new))
