"""The explainers, best first. Each is a module whose `explain(case)` yields findings, or nothing when it is unsure."""

import importlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from triage import logs
from triage.answer import Finding
from triage.errors import TriageError
from triage.explainers import blame
from triage.explainers.case import Case
from triage.verify.reporter import Reporter

# Exception types may follow a module's name. It is then imported only for a crash that has one of them.
FOR_A_CRASH: tuple[str, ...] = (
    "general.stops BdbQuit CellExit Exception Interrupted* KeyboardInterrupt SignalException SIG* Slurm*",
    "versions.environment",
    "versions.config_keys",
    "frameworks.hydra_keys",
    "frameworks.axolotl_keys",
    "entries.explain",
    "versions.missing_name",
    "versions.listed_names AttributeError ImportError ModuleNotFoundError TypeError RuntimeError",
    "versions.behaviours RuntimeError AttributeError TypeError ValueError KeyError AssertionError IndexError",
    "versions.remote_files AttributeError ImportError ModuleNotFoundError SyntaxError",
    "versions.not_on_pypi ImportError ModuleNotFoundError NameError RuntimeError",
    "versions.system_libraries AttributeError ModuleNotFoundError ImportError OSError RuntimeError",
    "versions.installs ModuleNotFoundError OSError CalledProcessError FileNotFoundError",
    "versions.same_name ImportError ModuleNotFoundError",
    "versions.unknown_name",
    "versions.model_loading",
    "versions.signature",
    "versions.new_keyword TypeError",
    "versions.subclasses AttributeError",
    "versions.choices",
    "versions.new_model",
    "versions.commands",
    "versions.shell CalledProcessError",
    "versions.version_check",
    "versions.compiled",
    "versions.python_version",
    "versions.patching",
    "versions.undefined_name",
    "versions.pickles",
    "versions.mixed_files",
    "versions.libraries",
    "frameworks.era",
    "versions.library_line AttributeError TypeError UnboundLocalError",
    "versions.nested_config AttributeError",
    "versions.forks TypeError",
    "versions.unindexed_calls TypeError",
    "versions.library_checks AssertionError ValueError RuntimeError NotImplementedError",
    "general.killed BrokenPipeError CalledProcessError DeadKernelError EOFError KernelDied SIG*",
    "observed.dropped_rows ValueError",
    "general.flags UsageError ValueError RuntimeError ArgumentError InvalidParameterError ConfigComposition*",
    "general.storage",
    "general.paths",
    "general.files IsADirectoryError FileExistsError LookupError OSError ValueError error BadZip* NotImpl*",
    "general.trackers Error Exception Comm* Auth* UsageError Con* ValueError BrokenPipe* Service* MailboxError",
    "general.hub OSError ValueError HTTP* HfHub* Repository* Dataset* LocalToken* FileNotFoundError",
    "general.services",
    "general.own_modules ImportError ModuleNotFoundError AttributeError ValueError",
    "general.modules ImportError ModuleNotFoundError AttributeError RuntimeError ValueError Package* Depend* Conda*",
    "general.names NameError UnboundLocalError",
    "general.parallel RuntimeError StopIteration",
    "general.checkpoints RuntimeError ValueError TypeError AttributeError UnpicklingError EOFError",
    "general.prompts KeyError UndefinedError OverflowError ValueError RuntimeError BadRequestError InvalidRequestError",
    "general.loops ValueError RuntimeError AttributeError PicklingError Misconfiguration*",
    "general.rows Empty TypeError AssertionError AttributeError ValueError RuntimeError",
    "general.data KeyError IndexError ValueError ArrowInvalid InvalidConfigName",
    "general.dataframes TypeError KeyError IndexError ValueError ParserError",
    "general.model_inputs TypeError ValueError AttributeError RuntimeError OSError",
    "general.configs TypeError ValueError JSONDecodeError Scanner* Parser* Constructor* Composer* Interp* Missing*",
    "general.calls TypeError",
    "general.classes TypeError NotImplementedError AttributeError",
    "general.wrappers AttributeError",
    "general.wrong_object AttributeError",
    "general.attributes AttributeError Config*",
    "general.empty ValueError RuntimeError IndexError ZeroDivisionError StopIteration FileNotFoundError Empty* Schema*",
    "general.lookups KeyError",
    "general.indexes IndexError",
    "general.containers ValueError RuntimeError TypeError",
    "general.autograd RuntimeError ValueError AssertionError",
    "general.tensors RuntimeError TypeError ValueError IndexError AcceleratorError NotImplementedError",
    "general.losses RuntimeError ValueError LinAlgError _LinAlgError",
    "general.layers AssertionError RuntimeError ValueError",
    "general.dimensions RuntimeError ValueError IndexError AssertionError EinopsError",
    "general.shapes RuntimeError ValueError IndexError AssertionError EinopsError",
    "general.metrics ValueError",
    "general.numbers ValueError RuntimeError TypeError IndexError",
    "general.texts TypeError ValueError error PatternError",
    "general.conversions TypeError ValueError RuntimeError",
    "general.values TypeError ValueError",
    "general.operators TypeError ValueError",
    "general.passed AttributeError TypeError",
    "general.devices RuntimeError AcceleratorError TypeError ValueError NotImplementedError Misconfiguration*",
    "general.quantized ValueError",
    "general.own_errors SyntaxError IndentationError TabError RecursionError",
    "general.own_checks AssertionError",
    "general.own_raises",
    "observed.values",
    "observed.silent",
)
WITHOUT_A_CRASH: tuple[str, ...] = (
    "versions.commands",
    "versions.shell",
    "versions.installs",
    "frameworks.hydra_keys",
    "observed.silent",
    "observed.training_log",
)
LAST_RESORTS: tuple[str, ...] = ("versions.upstream",)
"""They use the network, so they are asked only about a crash that the others leave open."""
_MOST_ALTERNATIVES = 3


@dataclass(frozen=True)
class Findings:
    ranked: tuple[tuple[Finding, ...], ...]
    """Each is one cause, or alternatives that fit equally well."""
    context: tuple[Finding, ...]
    notes: tuple[str, ...]


def findings_for(case: Case, explainers: tuple[str, ...] = ()) -> Findings:
    ranked: list[tuple[Finding, ...]] = []
    context: list[Finding] = []
    notes: list[str] = []
    reporter = Reporter(case.report, case.versions, case.settings)
    for name, *types in map(str.split, explainers or (FOR_A_CRASH if case.report.failure else WITHOUT_A_CRASH)):
        if (types and not _has_type(case, types)) or (name.startswith("general.") and _is_settled(case, ranked)):
            continue
        try:
            explainer = importlib.import_module(f"{__name__}.{name}")
            found = [reporter.fitted(item) for item in explainer.explain(case) if item.id not in case.settings.muted]
        except TriageError as error:
            notes.append(f"Answered without the `{name}` explainer: {error}.")
        except Exception as error:
            logs.event("fault", logging.ERROR, error, explainer=name)
            notes.append(f"The `{name}` explainer failed with `{type(error).__name__}`. That is a bug in triage.")
        else:
            found = [item for item in found if not name.startswith("general.") or blame.stands(item, case)]
            ranked += _groups(found)
            context += (finding for finding in found if finding.role == "context")
    ranked.sort(key=lambda group: all(finding.general for finding in group))
    return Findings(tuple(ranked), tuple(context), tuple(notes))


def _has_type(case: Case, types: list[str]) -> bool:
    """A message that was pasted without its type passes every gate."""
    raised = {error.type for error in case.failure.errors}
    prefixes = tuple(name[:-1] for name in types if name.endswith("*"))
    return not case.failure.type or any(name in types or name.startswith(prefixes) for name in raised)


def _is_settled(case: Case, ranked: list[tuple[Finding, ...]]) -> bool:
    """Whether there is a specific finding that no verification will refute."""
    found = (finding for group in ranked for finding in group)
    return any(not finding.general and not (case.settings.verify and finding.plan) for finding in found)


def _groups(found: list[Finding]) -> Iterator[tuple[Finding, ...]]:
    alternatives = tuple(finding for finding in found if finding.role == "alternative")
    for finding in found:
        if finding.role == "cause":
            yield (finding,)
        elif alternatives and finding is alternatives[0]:
            yield alternatives[:_MOST_ALTERNATIVES]
