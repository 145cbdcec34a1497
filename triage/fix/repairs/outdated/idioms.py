"""Old ways of writing that have a plain successor, in objects and packages that `check` can't see into."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from triage.check.scan import pinned
from triage.fix.repairs.scene import Remedy, Scene
from triage.rewrite import Replace
from triage.rewrite.apply import edits_of


@dataclass(frozen=True)
class Idiom:
    says: str
    cause: str
    pairs: tuple[tuple[str, str], ...]
    """Patterns of `Replace`, each with its replacement."""
    everywhere: bool = False
    """The patterns can mean nothing else, so they are also replaced where the job has not yet failed."""
    imports: tuple[str, ...] = ()


def _method(name: str, cause: str, new: str, old: str, everywhere: bool = True) -> Idiom:
    return Idiom(f"has no attribute '{name}'", cause, ((old.format(name), new.format(name)),), everywhere)


_REDUCTIONS = ("mean", "median", "std", "var", "corr", "cov")
_OPTIONS = ("precision", "max_columns", "max_rows")
_IDIOMS = (
    _method("ravel", "A series has no `ravel` in pandas 3.", "$x.to_numpy()", "$x.{}()", False),
    _method("ptp", "NumPy 2 has it only as a function.", "$x.max() - $x.min()", "$x.{}()", False),
    _method("mad", "pandas 2 removed it.", "($x - $x.mean()).abs().mean()", "$x.{}()"),
    _method("ix", "pandas 1 removed it. Labels are read with `loc`.", "$x.loc", "$x.{}"),
    _method("value_counts", "pandas 3 has it only as a method.", "pd.Series($x).{}(...)", "pd.{}($x, ...)"),
    Idiom("'pandas' has no attribute 'np'", "pandas 2 removed it.", (("pd.np", "np"),), True, ("import numpy as np",)),
    Idiom(
        "'float' object has no attribute '(item|round)'",
        "scikit-learn's scores are now Python's own numbers.",
        (("$x.item()", "float($x)"), ("$x.round(...)", "round($x, ...)")),
    ),
    Idiom(
        r"Cannot perform reduction|dtype 'str' does not support operation|agg function failed|could not convert string",
        "pandas 2 no longer leaves out the columns that are not numbers.",
        tuple((f"$x.{name}()", f"$x.{name}(numeric_only=True)") for name in _REDUCTIONS),
    ),
    Idiom(
        r"fillna\(\) got an unexpected keyword argument 'method'",
        "pandas 3 has a method for each direction.",
        tuple(
            (f'$x.fillna(method="{old}"{more})', f"$x.{new}({more[2:]})")
            for old, new in (("ffill", "ffill"), ("pad", "ffill"), ("bfill", "bfill"), ("backfill", "bfill"))
            for more in ("", ", inplace=True", ", axis=$axis")
        ),
        True,
    ),
    Idiom(
        "Pattern matched multiple keys|nonnegative integer or None",
        "pandas wants an option's full name, and `None` for no limit.",
        (
            *((f'$pd.set_option("{name}", $x)', f'$pd.set_option("display.{name}", $x)') for name in _OPTIONS),
            ("$pd.set_option($name, -1)", "$pd.set_option($name, None)"),
        ),
        True,
    ),
    Idiom(
        "Cannot subset columns with a tuple",
        "pandas 2 wants a list of columns.",
        (("$x[$a, $b]", "$x[[$a, $b]]"), ("$x[$a, $b, $c]", "$x[[$a, $b, $c]]")),
    ),
    Idiom(
        "Cannot use a compiled regex|Cannot use a callable replacement",
        "In pandas 2 the pattern is plain text by default.",
        (("$x.str.replace($old, $new)", "$x.str.replace($old, $new, regex=True)"),),
    ),
    Idiom(
        "could not determine the shape of object type '(Series|DataFrame)'",
        "torch looks the items up from 0, and this index starts elsewhere.",
        tuple((f"torch.{name}($x, ...)", f"torch.{name}($x.to_numpy(), ...)") for name in ("tensor", "LongTensor")),
    ),
    Idiom(
        "cannot import name 'json_normalize'",
        "pandas 2 has it only at the top.",
        (("from pandas.io.json import json_normalize", "from pandas import json_normalize"),),
    ),
    Idiom(
        "cannot import name 'joblib' from 'sklearn",
        "scikit-learn no longer has a copy of it.",
        (("from sklearn.externals import joblib", "import joblib"),),
    ),
    Idiom(
        "Unable to avoid copy",
        "In NumPy 2 `copy=False` forbids a copy.",
        (("$np.array($x, copy=False)", "$np.asarray($x)"),),
        True,
    ),
    Idiom(
        "requested array has an inhomogeneous shape",
        "NumPy 1.24 makes an array of rows that differ in length only on request.",
        tuple((f"$np.{name}($x)", f"$np.{name}($x, dtype=object)") for name in ("array", "asarray")),
    ),
    Idiom(
        "features can't be aligned.*large_string",
        "Text from pandas 3 gets another Arrow type than other text.",
        tuple(
            (f"$k.from_pandas($x{more})", '$k.from_dict($x.to_dict("list"))') for more in ("", ", preserve_index=False")
        ),
        True,
    ),
    Idiom(
        "only 0-dimensional arrays can be converted",
        "NumPy no longer takes an array of one element for a number.",
        (("float($x)", "float($x.item())"), ("int($x)", "int($x.item())")),
    ),
    Idiom(
        "'classes' parameter of compute_class_weight",
        "scikit-learn now takes the classes only as an array.",
        (
            (
                "compute_class_weight(class_weight=$w, classes=$c, y=$y)",
                "compute_class_weight($w, classes=np.array($c), y=$y)",
            ),
            ("compute_class_weight($w, classes=$c, y=$y)", "compute_class_weight($w, classes=np.array($c), y=$y)"),
        ),
        imports=("import numpy as np",),
    ),
    Idiom("'penalty' parameter.*Got 'none'", "scikit-learn now spells it `None`.", (('"none"', "None"),)),
    Idiom("'loss' parameter.*Got 'log'", "scikit-learn now calls it `log_loss`.", (('"log"', '"log_loss"'),)),
    Idiom(
        "only supports boolean masks",
        "torch no longer takes bytes as a mask.",
        tuple((f"$x.{name}($m, $v)", f"$x.{name}($m.bool(), $v)") for name in ("masked_fill", "masked_fill_")),
    ),
    Idiom(
        "required positional argument: 'device_type'",
        "Unlike `torch.cuda.amp`, `torch.amp` must be told the device.",
        (("$x.autocast(...)", '$x.autocast("cuda", ...)'),),
    ),
    Idiom(
        "No huggingface_hub attribute HfFolder",
        "huggingface_hub 1 has functions for the token.",
        (("$x.HfFolder.get_token()", "$x.get_token()"), ("$x.HfFolder.save_token(...)", "$x.login(...)")),
        True,
    ),
    Idiom("Subtraction.*with a bool tensor", "A comparison now gives booleans.", (("1 - $x", "1 - $x.long()"),)),
    Idiom("betas must be either both floats", "torch no longer takes an integer.", (("(0, $x)", "(0.0, $x)"),)),
    Idiom(
        r"object.__init__\(\) takes exactly one argument",
        "torch's `Sampler` no longer takes the data.",
        (("super().__init__($data)", "super().__init__()"),),
    ),
    Idiom(
        "'torch' has no attribute 'set_deterministic'",
        "It was renamed.",
        (("torch.set_deterministic(...)", "torch.use_deterministic_algorithms(...)"),),
        True,
    ),
    Idiom(
        "Population must be a sequence",
        "Python 3.11 no longer samples from a set or a view.",
        (("random.sample($x, ...)", "random.sample(list($x), ...)"),),
    ),
)


def outdated(scene: Scene) -> Iterator[Remedy]:
    for idiom in (item for item in _IDIOMS if scene.stack and scene.says(item.says)):
        site = scene.failing_expression or scene.stack[0]
        rewrites = [Replace(old=old, new=new, imports=idiom.imports) for old, new in idiom.pairs]
        start, end = site.module.span(site.node)
        placed = pinned(rewrites, site.module.document, None if idiom.everywhere else start)
        edits = edits_of(scene.project, placed)
        if not idiom.everywhere and isinstance(site.node, ast.expr):
            edits = [edit for edit in edits if edit.start == edit.end or (edit.start < end and edit.end > start)]
        yield Remedy("fix:outdated-call", "The line is written for an older release", idiom.cause, "Update it", edits)


FOR_FAILURE = (outdated,)
