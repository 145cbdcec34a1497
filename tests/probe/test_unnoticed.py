"""The job must compute, print and fail as it does without the probe."""

import sys

from tests.probe.jobs import VARIABLES, answer_to, run_script, warnings_of
from tests.support import living, wait_until
from triage.workspace.job import run_job

TRAINING = """
import copy, gc, hashlib, pickle, random, weakref
import torch
from torch import nn

torch.manual_seed(0)
random.seed(0)
model = nn.Sequential(nn.Embedding(9, 8), nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Linear(8, 9))
optimizer = torch.optim.AdamW(model.parameters())
for step in range(12):
    ids = torch.randint(0, 9, (16,))
    loss = nn.CrossEntropyLoss()(model(ids), ids)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print(loss.item().hex(), random.random(), hashlib.sha256(bytes(torch.get_rng_state().tolist())).hexdigest())
    if step == 1:
        print(len(pickle.dumps(model[2])), sorted(vars(copy.deepcopy(model))))
        spare = nn.Linear(2, 2)
        spare(torch.ones(2))
        spare = weakref.ref(spare.weight)
        print("freed", spare() is None)
modules, optimizers = torch.nn.modules.module, __import__("sys").modules["torch.optim.optimizer"]
print(len(modules._global_forward_hooks), len(modules._global_forward_pre_hooks))
print(len(optimizers._global_optimizer_pre_hooks), len(optimizers._global_optimizer_post_hooks))
"""

COMPILING = """
import warnings
import torch
from torch import nn

model = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
graphs = []
options = {"backend": lambda graph, _: graphs.append(graph) or graph, "fullgraph": True}
for compiled in (lambda: torch.compile(model, **options), lambda: torch.compile(lambda x: model(x), **options)):
    if __import__("os").fork() == 0:
        model(torch.ones(2, 4))
        run = compiled()
        with warnings.catch_warnings(record=True) as caught:
            for step in range(12):
                run(torch.ones(2, 4)).sum().backward()
                optimizer.step()
        print(len(graphs), [str(each.message) for each in caught if "hook" in str(each.message)], flush=True)
        __import__("os")._exit(0)
    __import__("os").wait()
"""

RANKS = """
import torch
import torch.distributed as dist

dist.init_process_group("gloo")
torch.manual_seed(0)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(4):
    model(torch.randn(8, 4)).square().mean().backward()
    optimizer.step()
dist.barrier()
features = torch.ones(2, 5 + dist.get_rank())
model.module(features)
"""


def test_losses_and_random_state_are_identical_and_the_hooks_come_off(tmp_path):
    probed, bare = (run_script(tmp_path, TRAINING, probe=probe) for probe in (True, False))
    assert warnings_of(probed) == []
    assert probed.workspace.observed.main.torch
    assert probed.output == bare.output
    assert b"freed True" in probed.output
    assert probed.output.endswith(b"0 0\n0 0\n")


def test_the_compiler_traces_once_and_meets_no_hook(tmp_path):
    job = run_script(tmp_path, COMPILING)
    assert job.output.endswith(b"1 []\n1 []\n"), job.output.decode()
    assert len(job.workspace.observed.records("compiled")) == 2


def test_a_fault_in_a_check_is_swallowed(tmp_path):
    sabotage = "import sys, torch\nsys.modules['_triage_probe.watch'].tensors_in = None\n"
    job = run_script(tmp_path, sabotage + TRAINING)
    assert job.status == 0
    assert {fault["type"] for fault in job.workspace.observed.records("fault")} == {"TypeError"}


def test_each_rank_reports_under_torchrun(tmp_path):
    launcher = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--monitor-interval=3"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    job = run_script(tmp_path, RANKS, *launcher, variables={**VARIABLES, "GLOO_SOCKET_IFNAME": "lo"})
    observed = job.workspace.observed
    crashes = [crash for crash in observed.crashes if crash.process.rank is not None]
    shapes = {crash.process.rank: crash.own_frame.values["features"].shape for crash in crashes}
    assert shapes == {0: (2, 5), 1: (2, 6)}, job.output.decode()
    assert "ranks-see-same-batch" in [finding.id for finding in answer_to(job).context]


def test_tracebacks_paths_and_the_projects_own_modules_are_the_same(tmp_path):
    for name in ("json", "random", "csv"):
        (tmp_path / f"{name}.py").write_text("print('mine')")
    (tmp_path / "torch.py").write_text("raise ImportError('broken')")
    script = "import sys, json, random, csv\nprint(sys.path, sys.excepthook is sys.__excepthook__)\nimport torch"
    probed, bare = (run_script(tmp_path, script, "-u", probe=probe) for probe in (True, False))
    assert probed.output == bare.output
    assert probed.workspace.observed.crashes[0].errors[0].type == "ImportError"


def test_an_existing_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MARK = 7")
    job = run_script(tmp_path, "import sitecustomize; print(sitecustomize.MARK)", variables={"PYTHONPATH": "."})
    assert job.output == b"7\n"
    assert job.workspace.observed.main


def test_an_extra_module_hears_of_an_import_that_was_first_only_looked_for(tmp_path):
    (tmp_path / "extra.py").write_text(
        "def install(probe):\n    probe.after_import('wave', lambda m: probe.write('heard', whole=hasattr(m, 'open')))"
    )
    script = "import importlib.util\nimportlib.util.find_spec('wave')\nimport wave"
    job = run_script(tmp_path, script, extra=tmp_path / "extra.py")
    assert [record["whole"] for record in job.workspace.observed.records("heard")] == [True]


def test_a_timeout_ends_even_a_process_that_left_the_session(tmp_path):
    marker = str(tmp_path)
    command = ["sh", "-c", '(setsid "$0" -c "import time; time.sleep(600)" "$1" &); sleep 600', sys.executable, marker]
    job = run_job(command, timeout=1)
    assert job.timed_out
    wait_until(lambda: not living(marker))
