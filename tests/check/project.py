"""Small projects on disk, checked against fixed releases from the index."""

import textwrap

from triage.check import check

NEW = ("transformers==5.27.1", "trl==1.20.0", "peft==0.22.0", "datasets==5.2.0", "accelerate==1.16.0", "torch==2.13.0")


def write(folder, files):
    for name, text in ({"train.py": files} if isinstance(files, str) else files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())


def checked(folder, files, targets=NEW):
    write(folder, files)
    result = check(root=folder, targets=targets)
    assert not any("bug in triage" in why for why in result.skipped.values())
    return result


def found(folder, files, targets=NEW):
    """Each name, with a `?` if it is only a warning."""
    return [item.name + "?" * (item.severity == "warning") for item in checked(folder, files, targets).problems]


def fixed(folder, files, review=False, path="train.py"):
    result = checked(folder, files).fix(review)
    return result.changed.get(path) or result.files[path]
