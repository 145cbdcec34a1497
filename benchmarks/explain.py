"""What `triage explain` costs, as whole processes: `python -m benchmarks.explain`. Needs the `models` extra."""

import json
import subprocess
import sys

from benchmarks.processes import EXAMPLE, TRIAGE, measure_in_turn

BARE = """
from sentence_transformers import SentenceTransformer
SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", local_files_only={local}).encode(["ValueError"])
"""
# The unchanged repro, its first fix and its first trap. "apart" gives each its own sandbox and its own imports.
ARMS = """
from triage.kb import edits
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.envs.choose import choose
from triage.verify.observer import SILENT
from triage.verify.envs.resolutions import resolve_stack
from triage.verify.executor import Executor
from triage.verify.runs import ReproJob

settings = load_settings(fresh=True)
entry = KnowledgeBase().entry("pad-token-missing")
script = entry.scripts["repro.py"]
arms = [("", edits.apply(script, change)) for change in ((), entry.fixes[0].edits, entry.traps[0].edits)]
stack = resolve_stack(choose(entry.repros[0], {{}}, settings), (), settings)
executor = Executor(ReproJob(script, {apart}, {{}}, 64, ()), stack, settings, SILENT)
runs = [run for batch in ([[arm] for arm in arms] if {apart} else [arms]) for run in executor.run(batch)]
assert [run.stage for run in runs] == ["script", "complete", "script"]
"""


def main() -> None:
    answer = json.loads(subprocess.check_output([*TRIAGE, "explain", "--json", "--yes", EXAMPLE]))
    if answer["matches"][0]["fixes"][0]["status"] != "verified":
        sys.exit("The example's fix could not be verified here; see `triage doctor`.")
    subprocess.run([sys.executable, "-c", BARE.format(local=False)], check=True, capture_output=True)

    (bare, bare_memory), (cold, cold_memory), (repeat, repeat_memory) = measure_in_turn(
        [sys.executable, "-c", BARE.format(local=True)],
        [*TRIAGE, "explain", "--no-verify", EXAMPLE],
        [*TRIAGE, "explain", EXAMPLE],
    )
    print(f"sentence-transformers, load and encode  {bare:6.2f} s  {bare_memory:4.0f} MB")
    print(f"explain --no-verify                     {cold:6.2f} s  {cold_memory:4.0f} MB  1/{bare / cold:.1f} of that")
    print(f"explain, results cached                 {repeat:6.2f} s  {repeat_memory:4.0f} MB  {repeat - cold:+.2f} s")
    arms = ([sys.executable, "-c", ARMS.format(apart=apart)] for apart in (True, False))
    (apart, _), (forked, _) = measure_in_turn(*arms, runs=2)
    print(f"three arms, apart                       {apart:6.2f} s")
    print(f"three arms, forked from one import      {forked:6.2f} s           {forked / apart:.2f} of that")


if __name__ == "__main__":
    main()
