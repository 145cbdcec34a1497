"""Run as `forks.py FOLDER...` under the probe: imports the libraries once, then forks for each folder's train.py."""

import importlib
import os
import runpy
import sys
import traceback

for name in ("torch._dynamo", "transformers.trainer", "transformers.models.llama.modeling_llama", "peft", "tiny"):
    importlib.import_module(name)
probe = sys.modules["_triage_probe"]

for folder in sys.argv[1:]:
    if os.fork():
        os.wait()
        continue
    os.chdir(folder)
    output = os.open("output.txt", os.O_WRONLY | os.O_CREAT)
    os.dup2(output, 1)
    os.dup2(output, 2)
    probe.start(f"{folder}/facts.jsonl")
    probe.rearm()
    try:
        kept = runpy.run_path(f"{folder}/train.py", run_name="__main__")
    except Exception as error:
        probe.record(error)
        traceback.print_exc()
    else:
        probe.conclude()
        print("FINISHED")
    sys.stdout.flush()
    os._exit(0)
