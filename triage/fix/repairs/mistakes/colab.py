"""Code from Colab that runs somewhere else."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene

_IN_COLAB = '"google.colab" in sys.modules'


def outside_colab(scene: Scene) -> Iterator[Remedy]:
    """It still does the same in Colab. A script that uses what `files.upload` returns needs a person."""
    if not scene.says(r"No module named 'google(\.colab)?'"):
        return
    edits = []
    for site in (site for site in scene.nodes(ast.ImportFrom) if site.code.startswith("from google.colab ")):
        names = [alias.asname or alias.name for alias in site.node.names]  # type: ignore[attr-defined]
        guarded = [site]
        for use in (site.at(node) for name in names for node in site.module.uses.get(name, ())):
            call = use.parent.parent
            if call.callee == "get" and use.name == "userdata" and call.positionals:
                local = f"os.environ.get({call.positionals[0].code})"
                edits += [*call.replaced(f"({call.code} if {_IN_COLAB} else {local})"), *call.importing("import os")]
            elif call.callee and isinstance(call.parent.node, ast.Expr):
                guarded.append(call.statement)
            else:
                return
        for line in guarded:
            indent = line.module.document.indent_at(line.module.span(line.node)[0])
            edits += line.replaced(f"if {_IN_COLAB}:\n{indent}    {line.code}")
        edits += site.importing("import sys")
    yield Remedy(
        "fix:colab",
        "`google.colab` exists only in Colab",
        "This is another machine.",
        "Run those lines only there",
        list(dict.fromkeys(edits)),
        "Elsewhere no drive is mounted, and a secret is read from the variable of the same name.",
    )


FOR_FAILURE = (outside_colab,)
