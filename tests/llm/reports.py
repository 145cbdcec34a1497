"""Entries of the tests' own, a report for each of the three verdicts, and a model's replies."""

import json

from tests.llm.scripted import edit

RIVAL = """format = 1
title = "{title}"
cause = "{title}, so no shard can be sealed."
no_repro = "It needs a cluster."
signs = [{{ weight = "likely", type = "ShardError", message = "could not seal shard" }}]
fixes = [{{ title = "Fix it", cost = "None.", steps = "true" }}]
"""
TAGS = """format = 1
title = "A release tag is not a version"
cause = "The tag has a prefix."
signs = [{ weight = "certain", type = "InvalidVersion", message = "Invalid version: 'release-" }]
repros = [{ device = "cpu", proves = "the tag is read", packages.packaging = {} }]

[[fixes]]
title = "Strip the prefix"
cost = "None."
edits = [{ before = "Version(tag)", after = 'Version(tag.removeprefix("release-"))' }]
"""
TAGS_REPRO = """from packaging.version import Version

tag = "release-1.2"
version = Version(tag)


def check():
    assert version.minor == 2
"""
FILES = {
    "disk-full/entry.toml": RIVAL.format(title="The disk is full"),
    "read-only/entry.toml": RIVAL.format(title="The folder is read-only"),
    "tag-prefix/entry.toml": TAGS,
    "tag-prefix/repro.py": TAGS_REPRO,
}

CLUE = "The output folder is a read-only mount since Monday."
AMBIGUOUS = f"""{CLUE}

Traceback (most recent call last):
  File "pack.py", line 9, in <module>
    writer.seal()
ShardError: could not seal shard 3
"""
KNOWN = """Our release script stops.

```python
from packaging.version import Version

for name in tags():
    newest = Version(name)
```

```
Traceback (most recent call last):
  File "publish.py", line 4, in <module>
    newest = Version(name)
  File "/env/lib/python3.11/site-packages/packaging/version.py", line 202, in __init__
    raise InvalidVersion(f"Invalid version: {version!r}")
packaging.version.InvalidVersion: Invalid version: 'release-7.0'
```
"""
UNKNOWN = """Traceback (most recent call last):
  File "train.py", line 14, in <module>
    schedule = plan(settings, warmup_share)
  File "/env/lib/python3.11/site-packages/pacer/plans.py", line 30, in plan
    return build(settings)
PlanError: stage 2 overlaps stage 1
"""
FIX = edit("version = Version(tag)", 'version = Version(tag.removeprefix("release-"))')


def drafted(script=TAGS_REPRO, fix=FIX, packages="packaging==24.2", install="none", title="A tag isn't a version"):
    prose = f"TITLE: {title}\nCAUSE: It has a prefix.\nFIX: Strip it\nCOST: None\nPROVES: the tag is read"
    return f"{prose}\nPACKAGES: {packages}\nINSTALL: {install}\n```python\n{script}```\n{fix}"


def proposal(**changes):
    """An explanation of UNKNOWN that passes the checks."""
    said = {
        "title": "The warm-up lasts longer than the first stage",
        "cause": "`warmup_share` probably pushes its boundary past where the schedule begins decaying.",
        "fix": "Lower `warmup_share`.",
        "claims": [{"kind": "quote", "subject": "stage 2 overlaps stage 1", "release": ""}],
        "confidence": "sure",
    }
    return json.dumps(said | changes)
