"""What a model adds to each job, beside what the answer has without one.

python -m benchmarks.llm [--llm hf:MODEL|URL] [--jobs order adapt guess draft] [--verbose]
"""

import argparse
import re
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path

from benchmarks.tracker import recorded
from triage.answer import Answer, Finding
from triage.authoring.draft import Order, Subject, draft_entry
from triage.kb.schema import ScriptEdit
from triage.llm.assist import fit_fix, order_causes
from triage.pipeline import Pipeline
from triage.report import Report, read_text
from triage.settings import load_settings

CASES = tomllib.loads(Path(__file__).with_name("llm_cases.toml").read_text())


def order(pipeline):
    tally = Counter()
    for case in CASES["order"]:
        candidates = [Finding(entry.id, entry.title, entry.cause) for entry in map(pipeline.kb.entry, case["causes"])]
        for clue, truth in zip(case["clues"], [*case["causes"], None], strict=True):
            said = order_causes(pipeline.model, read_text(f"{clue}\n\n{case['error']}"), candidates)
            chosen = said.choice.entry if said else None
            tally["with a clue" if truth else "without"] += 1
            tally["plain"] += truth == case["causes"][0]
            tally["assisted"] += truth == (chosen or case["causes"][0])
            tally["shown"] += bool(chosen)
            tally["wrong"] += bool(chosen) and chosen != truth
    return (
        f"right cause first in {tally['assisted']} of {tally['with a clue']} (no model: {tally['plain']}); "
        f"with {tally['without']} more reports that hold no clue, {tally['shown']} views shown, {tally['wrong']} wrong"
    )


def adapt(pipeline):
    outcomes = []
    for case in CASES["adapt"]:
        fix = [ScriptEdit(before=case["before"], after=case["after"])]
        for script, expected in case["scripts"]:
            repro = f"{case['before']}def check():\n    assert True\n"
            said = fit_fix(pipeline.model, read_text(f"```python\n{script}\n```"), case["title"], repro, fix)
            outcomes.append(said and expected in said.adapted.replace('"', "'"))
    return _summary(outcomes, "diffs")


def guess(pipeline):
    bugs, outcomes = recorded(), []
    for bug, pattern in CASES["guess"].items():
        _, failure = bugs[f"tuning/{bug}"][0][0]
        report = Report(failure, text="\n".join([*_own_lines(failure), f"{failure.type}: {failure.message}"]))
        said = pipeline.assist(Answer(bug, report, {})).assistance
        outcomes.append(said and bool(re.search(pattern, said.guess, re.IGNORECASE)))
    return _summary(outcomes, "explanations")


def draft(pipeline):
    thread, problems = CASES["draft"]["thread"], []
    solved = Subject(pipeline.diagnose(read_text(thread), "thread"), thread)
    with tempfile.TemporaryDirectory() as scratch:
        wanted = Order(Path(scratch), attempts=2, also_allowed=["packaging"])
        folder = draft_entry(solved, wanted, pipeline, rejected=lambda _, problem: problems.append(problem))
    return f"{int(bool(folder))} of 1 written; rejected: {problems}"


def _own_lines(failure):
    return [frame.code for frame in failure.frames if frame.package is None]


def _summary(outcomes, things):
    right, wrong = outcomes.count(True), outcomes.count(False)
    return f"{right} right and {wrong} wrong {things} shown for {len(outcomes)} reports (no model: none shown)"


def _echo_replies(model):
    ask = model.ask

    def echoing(*question):
        reply = ask(*question)
        print(f"    {reply!r}", flush=True)
        return reply

    model.ask = echoing


def main():
    jobs = {job.__name__: job for job in (order, adapt, guess, draft)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", default="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=["order", "adapt", "guess"])
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    pipeline = Pipeline(load_settings(llm=arguments.llm, llm_timeout=900))
    print(pipeline.model.name(pipeline.model.deadline()))
    if arguments.verbose:
        _echo_replies(pipeline.model)
    for name in arguments.jobs:
        started = time.perf_counter()
        print(f"{name}: {jobs[name](pipeline)} [{time.perf_counter() - started:.0f} s]", flush=True)


if __name__ == "__main__":
    main()
