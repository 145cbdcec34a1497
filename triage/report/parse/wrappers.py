"""Errors that only report another one: wrappers around it, and the errors of processes that it left waiting."""

import re

from triage.report.model import Error
from triage.report.parse.syntax import EXCEPTION_LINE, GLUED_EXCEPTION, is_error_name

_NESTING_TYPES = {
    "ProcessRaisedException",
    "RemoteTraceback",
    "_RemoteTraceback",
    "ExceptionGroup",
    "BaseExceptionGroup",
}
_NESTING = re.compile(
    r"Caught \w+ in (?:DataLoader worker|replica|pin memory)|-- Process \d+ terminated with the following"
    r"|The actor (?:with name \S+ failed to import|died because of an error raised)"
    r"|An issue was found when launching the training"
    r"|(?:Exception encountered when calling .*+\s*+)?in user code:$"
)
_LAUNCHER_TYPES = {"ChildFailedError", "CalledProcessError", "ProcessExitedException"}
_WRAPPER_TYPES = {"EngineDeadError", "AsyncEngineDeadError", "MQEngineDeadError", "EngineGenerateError", "RetryError"}
_WRAPPER_TYPES |= {"DatasetGenerationError", "InstantiationException", "ActorDiedError", "RayActorError"}
_WRAPPER_TYPES |= {"BackendCompilerFailed", "TrainingFailedError", "WorkerCrashedError", "BrokenProcessPool"}
_WRAPPER_TYPES |= {"SystemExit", "Exit", "CellExecutionError", "PapermillExecutionError"}
_WRAPPER = re.compile(
    r"Failed to import \S+ because of the following error|Could not import module '"
    r"|Engine (?:core initialization|process) failed|WorkerProc initialization failed|Worker failed with error"
    r"|DataLoader worker \(pid\(s\) [\d, ]+\) exited unexpectedly|Pin memory thread exited unexpectedly"
    r"|One of the subprocesses has abruptly died"
)
_SECONDARY_TYPES = {"KeyboardInterrupt", "SignalException", "CancelledError", "BrokenPipeError", "ConnectionResetError"}
_SECONDARY_TYPES |= {"GeneratorExit", "RendezvousConnectionError", "RendezvousClosedError"}
_SECONDARY = re.compile(
    r"Connection (?:closed|reset) by (?:remote )?peer|NCCL communicator was aborted|ncclRemoteError"
    r"|remote process exited"
    r"|Watchdog caught collective operation timeout|Timed out waiting \d+ms for (?:recv|send)|Socket Timeout"
    r"|[Ff]ailed to recv, got 0 bytes|retrieving ncclUniqueId from|Broken pipe|is killed by signal: Terminated"
)
_CLEANUP = ("I/O operation on closed file", "write to closed file", "generator didn't stop after throw")
_RELAY = re.compile(r"raise .{0,300}(?:std(?:err|out)|format_exc|\.output\b)")
_LAZY_IMPORT = re.compile(
    r"Failed to import \S+ because of the following error \(look up to see its traceback\):\s*+(?=\S)"
)
_WORKERS_ERROR = re.compile(r"Worker failed with error '(.+?)(?:', please check the stack trace|$)", re.DOTALL)
_RAY = re.compile(r"RayTaskError\((?:\w+\.)*(\w+)\)")
_IMPLIED_TYPES = (("No module named", "ModuleNotFoundError"), ("cannot import name", "ImportError"))


def holds_a_traceback(error: Error) -> bool:
    """Whether the traceback printed next is part of this error's message."""
    return error.type in _NESTING_TYPES or error.type.startswith("RayTaskError") or bool(_NESTING.match(error.message))


def is_launcher(error: Error) -> bool:
    return error.type in _LAUNCHER_TYPES


def is_wrapper(error: Error) -> bool:
    return (
        is_launcher(error)
        or holds_a_traceback(error)
        or error.type in _WRAPPER_TYPES
        or bool(_WRAPPER.match(error.message))
    )


def is_secondary(error: Error) -> bool:
    """Whether this is what a healthy process raises when another one dies or the job is stopped."""
    return error.type in _SECONDARY_TYPES or bool(_SECONDARY.search(error.message))


def is_from_cleanup(error: Error) -> bool:
    """Whether this is what a `finally` block raises because an earlier error left its work half done."""
    return error.type == "UnboundLocalError" or error.message.startswith(_CLEANUP)


def relays_output(error: Error) -> bool:
    """Whether its `raise` puts another process's output into the message."""
    return bool(error.frames and _RELAY.match(error.frames[-1].code))


def bare(error: Error) -> Error:
    """Ray names its wrapper `RayTaskError(ValueError)`."""
    return Error(error.type.partition("(")[0], error.message, error.frames) if "(" in error.type else error


def quoted_inside(wrapper: Error) -> Error | None:
    """The error that a wrapper names, for when that error's own traceback is not in the report."""
    message = wrapper.message
    while lazy := _LAZY_IMPORT.match(message):
        message = message[lazy.end() :]
    if worker := _WORKERS_ERROR.match(message):
        message = worker[1]
    if message != wrapper.message and not GLUED_EXCEPTION.match(message):
        implied = next((name for start, name in _IMPLIED_TYPES if message.startswith(start)), "")
        return Error(implied, message, wrapper.frames)
    if ray := _RAY.match(wrapper.type):
        return Error(ray[1], "", wrapper.frames)
    if caught := re.match(r"Caught (\w+) in ", message):
        return Error(caught[1], "", wrapper.frames)
    for text in wrapper.message.split("\n")[1:]:
        raised = EXCEPTION_LINE.match(text.strip())
        if raised and raised["message"] and is_error_name(raised["type"]):
            return Error(raised["type"], raised["message"], wrapper.frames)
    return None
