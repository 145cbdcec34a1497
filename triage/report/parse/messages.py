"""Where an exception's message ends. Nothing marks the spot, so each next line is judged by how it reads."""

import re

from triage.report import limits
from triage.report.clean.lines import FENCE, Line
from triage.report.parse.progress import STEP, before_bar
from triage.report.parse.syntax import EXCEPTION_LINE, FRAME_LINE, HEADER_LINE, LINK_LINE, AnyOf, is_error_name

_NOT_MESSAGE = AnyOf(
    # Markdown, elisions and the headings of issue forms
    r"```|`$|\"\"\"|\'\'\'|#{1,6} |\*\*|<!--|!\[|<img|\+-{4}|[╭╰│]|-{20}|_{20}|\*{20}|={3,} \w|\.\.\.$|…$|\[\.\.\.\]",
    r"\[(?!redacted)[\w-]{1,40}(?:\[bot\])?\]$",
    r"(?:Expected (?:behaviou?r|results?)|Environment(?: info)?|Versions?|System [Ii]nfo|Others|To Reproduce):?$",
    # Log records, warnings and kernels' asserts
    r"\[?(?:DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL)\b|\[[IWEF]\d{0,4} |\[?\d{4}-\d\d-\d\d",
    r"\S{1,400}:\d{1,6}: (?:\w{0,40}Warning|\w{1,80}: block)|[\w./-]{1,200}:\d{1,6}:\d{1,6} \[\d",
    # What the interpreter, launchers and other tools print after a crash
    r"Exception (?:ignored|in )|Error in (?:sys\.excepthook|atexit)|Original exception was|Fatal Python",
    r"Killed|Aborted|Segmentation fault|terminate called|Process [\w:-]{1,60}:$|Process (?:finished|completed)",
    r"wandb:|srun:|slurmstepd|mpirun |Primary job|Killing subprocess|make(?:\[\d\])?: |FAILED |usage: ",
    r"Set the environment variable HYDRA|Error executing job|Error: (?:Process completed|Job failed)",
    r"Call stack:$|--- Logging error|Error in callback |\S{1,400}: line \d{1,6}: ",
    r"Prompt executed|Press any key|NOTE: If your import|Output is truncated",
    # Prompts and source code
    r"(?:\([\w.-]{1,40}\) )?(?:\[?[\w.-]{1,40}@[\w.-]{1,60}[: ]|PS [A-Z]:|[A-Z]:\\[^>]{0,200}>)|[$%] |>>>|In \[\d",
    r"(?:def|class) \w++[(:]|import \w|from [\w.]++ import |[\w.]{1,60} = ",
)
_PERSON = AnyOf(
    r"\b(?:I|[Mm]y|[Tt]hanks?|[Tt]hx|[Aa]ny(?:one|body| ideas?| help| hints?| suggestions?))\b(?![/_.-]\w)",
    r"(?:^| )i (?=[a-z]{2})",
    r"^(?i:how|why|what|is (?:it|this|there)|could you|can you|maybe|seems|it (?:seems|looks|works))\b",
    r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]",
)
# Paragraphs that libraries put after a blank line, or that would otherwise read like a person's.
_KNOWN = AnyOf(
    # torch
    r"CUDA kernel errors|For debugging consider|Compile with|Search for `cuda|Last error|nccl[A-Z]\w+:|-- Process \d",
    r"size mismatch for|Missing key|Unexpected key|WeightsUnpickler|Parameter (?:at index|indices)|\(\d\) ",
    r"Check the documentation|Set TORCH|You can suppress|from user code",
    # transformers and the Hub
    r"You can update|You may consider|Model type should be|Cannot access gated|Access to (?:model|dataset)",
    r"(?:Repository|Entry|Revision) Not Found|Invalid (?:username|cred)|[45]\d\d [A-Z]",
    # Advice from any library
    r"Please (?:make sure|file an|note|refer|check|run|install|use|pass)|Make sure|More information|Did you mean",
    r"If this (?:call|is a|error)|If you (?:cannot|are try)|IMPORTANT|Importing the numpy|Original error|HINT:|DETAIL:",
)
# CPython's own messages that end where their line does.
_ONE_LINE = AnyOf(
    r"^(?:list|tuple|string) index out of range$|division (?:or modulo )?by zero$|^'[^']++'$",
    r"^name '\w++' is not defined$|has no attribute '\w++'$|Did you mean: '[\w.]++'\?$|^No module named '[\w.]++'$",
    r"' object is not (?:callable|iterable|subscriptable)$|unexpected keyword argument '\w++'$",
    r"^\[Errno \d++\] [\w ]++: '[^']++'$|referenced before assignment$|not associated with a value$",
)
_STATE_DICT = re.compile(r"size mismatch for|Missing key|Unexpected key")
_PRINTED_VALUE = re.compile(r"(?:\[\]|\{\}|None|True|False|-?[\d.]++)$|tensor\(|torch\.Size\(")
_REMARK = re.compile(r" (?:I(?:'m|'ve)? [a-z]|Any(?:one| idea| help)|How (?:can|do|to) |Thanks|Expected beha|#{2,4} )")
_ENDS_WITH_A_NAME = AnyOf(
    r"^'[\w.]++'(?= (?:when|while|during|after|-) )",
    r"(?:module named|no attribute|keyword argument|import name '\w++' from) '[\w.]++'"
    r"(?= (?:when|while|during|after|and|but|using|with|for|on|in|-) )",
)
_SPACE = re.compile(" ")
_NOTE = re.compile(r"(?:while|when|during|in|at|expected|got|caused by|note:|hint:) ")
_AFTER_A_PASTE = re.compile(rf"{FENCE}$|#{{1,6}} ")
_RULE = "=" * 20
_FURTHEST = 100
_WRAPPED_FROM = 60
_FULL_LINE = 70


def read_message(first: str, lines: list[Line], index: int, *, cautious: bool) -> tuple[str, int]:
    """The message that starts on lines[index], and the index of the line after it.

    `cautious` is for logs in which other processes write between the message's lines with no prefix.
    """
    head = lines[index]
    remark = _REMARK.search(first) if head.flattened else None
    if remark := remark or (remark_after_a_name(first) if head.number == 0 else None):
        return tidy(first[: remark.start()]), index + 1
    first = before_bar(first)
    parts = [first]
    end = index + 1
    rules = 0
    for position in range(index + 1, min(len(lines), index + 1 + 2 * limits.of_message(first)[0])):
        line = lines[position]
        if line.number - lines[position - 1].number > _FURTHEST:
            break
        if not line.text:
            continue
        in_summary = rules % 2 and not _starts_something_else(line.text) and not _AFTER_A_PASTE.match(line.text)
        if line.text.startswith(_RULE) and "ChildFailedError" in head.text and rules < 2:
            rules += 1  # torchrun's summary of its ranks stands between two rules.
        elif not (in_summary or _continues(head, parts[-1], line, after_gap=position > end, cautious=cautious)):
            break
        parts += [""] * (position > end) + [line.text]
        end = position + 1
    return tidy("\n".join(parts)), end


def remark_after_a_name(text: str) -> re.Match[str] | None:
    """Where a title or a sentence goes on after one of Python's messages that end with a name."""
    found = _ENDS_WITH_A_NAME.search(text[: limits.MESSAGE_CHARS])
    return _SPACE.match(text, found.end()) if found else None


def tidy(message: str) -> str:
    """Drop the end of a code span or of bold type that began before the message."""
    message = message.strip().removeprefix(": ")
    if message.count("**") == 1:
        message = message.removesuffix("**")
    return message.removesuffix("`").rstrip() if message.count("`") % 2 else message


def _continues(head: Line, previous: str, line: Line, *, after_gap: bool, cautious: bool) -> bool:
    text = line.text.lstrip()
    if line.prefix != head.prefix:  # A paste that starts in the middle of a line loses that line's prefix.
        return "state_dict for" in head.text and head.prefix.rank is None and bool(_STATE_DICT.match(text))
    if _starts_something_else(line.text):
        # A wrapper may announce another error's last line, and then quote it.
        return previous.endswith(":") and not after_gap and not cautious and bool(EXCEPTION_LINE.match(text))
    if _KNOWN.match(text):
        return True
    if _ONE_LINE.search(previous[-300:]) and head.text.endswith(previous) and not _NOTE.match(text):
        return False
    if _PRINTED_VALUE.match(line.text) and previous and not previous.rstrip().endswith((":", ",", "[", "(", "=")):
        return False
    if cautious or _NOT_MESSAGE.match(text) or STEP.search(text) or _PERSON.search(text[:400]):
        return False
    starts_here = not previous and (line.fenced or not after_gap or head.text.endswith(":"))
    if starts_here or previous.endswith((":", ",")) or line.text[0].isspace():
        return True
    if after_gap:
        return line.fenced and not line.prefix.level
    if not previous:
        return False
    if text[0].islower() and not _NOTE.match(text):
        # The exception's type took up part of the first line's width.
        fills_first_line = head.text.endswith(previous) and len(head.text) >= _FULL_LINE and previous[-1].isalpha()
        return line.fenced or fills_first_line or len(previous) >= _WRAPPED_FROM
    return line.fenced or not text.endswith("?")


def _starts_something_else(text: str) -> bool:
    if HEADER_LINE.match(text) or FRAME_LINE.match(text) or LINK_LINE.match(text):
        return True
    raised = EXCEPTION_LINE.match(text)
    return bool(raised and is_error_name(raised["type"]))
