"""Whether a finding may stand. Most general ones assume that the failing line is the reporter's to change."""

import re

from triage.answer import Finding
from triage.explainers.case import Case
from triage.explainers.frameworks.which import framework_of
from triage.packages import FRAMEWORKS, WELL_KNOWN
from triage.report import Failure, Frame
from triage.report.parse import python_errors

# By id, or by its start. They advise an edit to the failing line or to the values that reach it.
_ABOUT_THE_LINE = (
    *("attribute:of-none", "attribute:never-set", "attribute:not-on-object", "attribute:read-only", "call:", "value:"),
    *("number:", "loop:local-function", "loop:no-loss"),
    *("container:", "text:", "shape:", "layer:", "own-code:", "wrong-object:", "lookup:index-past-end"),
    *("lookup:key-missing", "empty:sample-too-large", "empty:empty-input", "empty:nothing-next", "empty:zero-divisor"),
    *("conversion:not-copyable", "conversion:not-json", "conversion:argument-type", "storage:encoding"),
    *("tensor:device-assert", "tensor:as-condition", "tensor:not-a-scalar", "tensor:argument-types"),
    *("conversion:not-token-ids", "inputs:unused-in-generate"),
)
# They say where to look. That helps someone with the code open, but whoever opens an issue has already looked.
_ONLY_A_POINTER = (
    *("own-code:raised", "own-code:assertion", "own-code:unknown-option"),
    *("attribute:of-none", "attribute:not-on-object", "shape:"),
    *("value:unpacking", "value:operands", "value:unsupported", "lookup:index-past-end", "tensor:device-assert"),
    "call:missing-argument",
)
# They put the message in other words. An issue asks why it came about, and they have no evidence for that.
_ONLY_THE_SYMPTOM = (
    *("killed:native-crash", "killed:kernel-died", "stopped:interrupted"),
    *("service:nothing-listening", "empty:empty-dataset"),
)
# The same, unless the line that failed is the reporter's own.
_SYMPTOM_IN_A_LIBRARY = (
    *("path:not-found", "data:past-last-row", "data:no-config"),
    *("conversion:none-as-path", "device:no-gpu", "service:unreachable", "loss:rows", "loss:diverged"),
)
# With no frame, the line may be any library's. They stand if the issue shows code that could have failed so.
_NEEDS_THEIR_CODE = ("name:never-defined", "tensor:not-a-tensor", "inputs:unused-in-generate")
# A server makes its own tensors and batches, so no request or setting is to blame for their form.
_ABOUT_A_SERVERS_VALUES = ("tensor:", "empty:", "lookup:", "conversion:", "attribute:", "loss:", "autograd:")
# A framework's user has no script in which to follow them.
_FOR_A_SCRIPT = ("name:", "loss:", "autograd:", "inputs:", "tensor:", "conversion:")
# They compute what they are asked to, so the fault lies with their caller.
_TOOLS = ("python", "torch", "numpy", "triton", "einops")
_SERVERS = ("vllm", "sglang")
_CALLERS_STATUS = re.compile(r"\((?:401|429)\)|quota|^The Hub failed")
_COMPILED = re.compile(r"torchinductor|torch_compile_cache|<eval_with_key>|/c[a-z0-9]{51}\.py$")
_LIBRARYS_PATH = re.compile(r"://|[\\/]\.(?:cache|triton)[\\/]|[\\/]downloads[\\/]+(?:extracted|[0-9a-f]{32})")
_NOT_A_PACKAGE = re.compile(r"(?i)\.|^_|_(?:c|cuda|ext|cpp|ops?|kernels?|lib|modules)$|^(?:modeling|configuration)_")
_AFTER_AN_UPGRADE = re.compile(
    r"(?i)\b(?:after|since) (?:\w+'?s? ){0,3}(?:updat|upgrad)|\bregression\b(?! (?:task|model|head|loss|problem))"
    r"|\bwork(?:s|ed) (?:fine |well )?(?:with|in|on) \S{0,30} ?[v=]*\d+\.\d|(?:升级|更新)[^\n\uff0c\u3002]{0,20}后"
)


def stands(finding: Finding, case: Case) -> bool:
    if case.workspace and case.workspace.command:
        return True
    failure, is_issue = case.failure, bool(case.report.title)
    site = _site(failure)
    if is_issue and _only_restates(finding, case, site):
        return False
    if site and site.package in _SERVERS and finding.id.startswith(_ABOUT_A_SERVERS_VALUES):
        return False
    if finding.id == "path:not-found":
        return not (_LIBRARYS_PATH.search(failure.message[:1000]) and (is_issue or not (site and site.package is None)))
    if finding.id == "device:busy":  # A server's workers meet it after one of them has crashed.
        return not any(frame.package in _SERVERS for frame in failure.frames)
    if finding.id == "config:invalid-yaml" and "determine a constructor" in failure.message:  # Its syntax is sound.
        return False
    if finding.id in ("call:reward-signature", "call:repeated-in-shown-call"):
        return True
    if finding.id == "inputs:unused-in-generate" and "['token_type_ids']" in failure.message:  # Only tokenizers add it.
        return True
    if is_issue and not site and finding.id.startswith(_FOR_A_SCRIPT) and framework_of(case.report):
        return False
    if is_issue and not site and finding.id.startswith(_NEEDS_THEIR_CODE):
        return _shows_the_line(case)
    if finding.id.startswith("name:") and is_issue and not site:
        return not _is_absent_from_the_code(case)
    if not site and finding.id == "inputs:unused-in-generate":
        return not any(name in case.report.stated for name in FRAMEWORKS)
    if not finding.id.startswith(_ABOUT_THE_LINE):
        return True
    if site and (site.package in FRAMEWORKS or _COMPILED.search(site.path)):
        return False
    if not is_issue:
        return True
    is_pointer = finding.id.startswith(_ONLY_A_POINTER)
    return _is_theirs(site) and not is_pointer and not _AFTER_AN_UPGRADE.search(case.report.text)


def entry_stands(finding: Finding, case: Case) -> bool:
    """An entry that only knows edits to a training script does not explain an issue about a server's own line."""
    site = _site(case.failure)
    if not (case.report.title and site and site.package in _SERVERS and finding.fixes):
        return True
    words = " ".join([finding.id, finding.cause, *(fix.title for fix in finding.fixes)]).lower()
    return any(name in words for name in _SERVERS) or not all(fix.edits for fix in finding.fixes)


def _only_restates(finding: Finding, case: Case, site: Frame | None) -> bool:
    """Whether the evidence shows what went wrong, and leaves open whose fault it is."""
    if finding.id.startswith(_SYMPTOM_IN_A_LIBRARY) or finding.title == "The path is empty":
        return not _is_theirs(site)
    if finding.id == "service:refused":  # Other statuses come from the very service that the issue is about.
        return not _CALLERS_STATUS.search(finding.title)
    if finding.id == "storage:host-memory":  # A limit on mappings or on locked memory gives this errno too.
        return case.failure.type == "OSError"
    if finding.id == "attribute:setting-missing":  # A framework's own config has every key that its code should read.
        return framework_of(case.report) is not None
    if finding.id == "flag:required":  # The config file was meant to supply it.
        return bool(re.search(r"--config\b", case.report.text))
    if finding.id == "prompt:trainer-column":  # A framework may have built the dataset.
        return "Trainer(" not in case.report.text
    if finding.id == "module:not-in-installed-version":  # A compiled part or a dunder is missing for other reasons.
        return python_errors.subject(case.failure.message).rpartition(".")[2].startswith("_")
    if finding.id == "module:not-on-path" and finding.general:
        # A server imports by platform, so what it misses may not exist for the reporter's.
        return not _is_a_package(case) or any(frame.package in _SERVERS for frame in case.failure.frames)
    return finding.id.startswith(_ONLY_THE_SYMPTOM) or (finding.general and finding.id.startswith("module:"))


def _is_a_package(case: Case) -> bool:
    """A whole package is missing, and not a part of one or something that a build should have made."""
    missing = python_errors.no_module(case.failure.message)
    return bool(missing and not _NOT_A_PACKAGE.search(missing.module))


def _is_theirs(site: Frame | None) -> bool:
    return site is not None and site.package is None and not WELL_KNOWN.intersection(site.path.split("/")[-3:-1])


def _shows_the_line(case: Case) -> bool:
    """A code block of the issue, other than the error's own, has the name or the call that the error is about."""
    message = case.failure.message
    called = re.match(r"\w+\(", message)
    word = python_errors.subject(message) or (called[0] if called else "generate(")
    blocks = (block for block in case.report.text.split("```")[1::2] if message[:40].lower() not in block.lower())
    return any(word in block for block in blocks)


def _is_absent_from_the_code(case: Case) -> bool:
    """The issue shows its code, and that does not use the undefined name. So a library's line does."""
    undefined = python_errors.undefined(case.failure.message)
    blocks = [block for block in case.report.text.split("```")[1::2] if "(" in block and "not defined" not in block]
    return bool(undefined and blocks) and not any(undefined and undefined.name in block for block in blocks)


def _site(failure: Failure) -> Frame | None:
    frames = next((error.frames for error in failure.errors if error.frames), ())
    return next((frame for frame in reversed(frames) if frame.package not in _TOOLS and frame.path[:3] != "<__"), None)
