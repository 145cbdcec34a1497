"""Each decision on a GPU host, against a stand-in nvidia-smi and made-up torch wheels that know only their build."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, SCRIPT, repro, run_entry, write_entry
from triage.cli.doctor_repros import print_table
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify import gpus
from triage.verify.observer import SILENT
from triage.verify.sandbox import bubblewrap, command, supervise

V100 = ("Tesla V100-SXM2-32GB", "580.65.06", "7.0")
A100 = ("NVIDIA A100-SXM4-80GB", "535.183.01", "8.0")
H100 = ("NVIDIA H100 80GB HBM3", "580.95.05", "9.0")
B200 = ("NVIDIA B200", "570.133.20", "10.0")
T4_ON_470 = ("Tesla T4", "470.182.03", None)
NVIDIA_SMI = """\
import sys

rows = {rows!r}
fields = sys.argv[1].removeprefix("--query-gpu=").split(",")
for number, (name, driver, capability) in enumerate(rows):
    facts = dict(uuid=f"GPU-{{number}}abc", name=name, driver_version=driver, compute_cap=capability)
    if None in map(facts.get, fields):
        print('Field "compute_cap" is not a valid field to query.')
        sys.exit(2)
    print(", ".join(map(facts.get, fields)))
"""
TORCH = "packages = { torch = {} }"
each_host = pytest.mark.parametrize("card", [V100, A100, H100], ids=["V100", "A100-535", "H100-580"])
needs_bubblewrap = pytest.mark.skipif(not bubblewrap.limits_sizes(), reason="needs bubblewrap 0.7.0 or later")


@pytest.fixture
def program(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def write(name, text):
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)

    return write


@pytest.fixture
def host(program, tmp_path, monkeypatch):
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "dev").mkdir()
    monkeypatch.setattr(gpus, "DEVICES", tmp_path / "dev")
    return lambda *cards: program("nvidia-smi", f"#!{sys.executable} -IS\n{NVIDIA_SMI.format(rows=cards)}")


@pytest.fixture
def wheels(index):
    for version in ("2.13.0", "2.13.0+cpu", "2.13.0+cu126"):
        index.add("torch", version, "2025-01-01")
    index.add("setuptools", "80.0", "2025-01-01")
    return index


def shown(team, expression, device="either"):
    write_entry(team, run=repro(device), script=f"import os\nprint({expression})\n{SCRIPT}")
    return run_entry(team).output.splitlines()[0]


@pytest.mark.parametrize(("card", "build"), [(V100, "2.13.0+cu126"), (A100, "2.13.0+cu126"), (H100, "2.13.0")])
def test_the_build_of_torch_suits_the_gpu_and_a_cpu_repro_gets_the_cpu_build(team, host, wheels, card, build):
    host(card)
    for device, expected in (("cuda", build), ("cpu", "2.13.0+cpu")):
        write_entry(team, run=repro(device, TORCH))
        assert run_entry(team, python=None).versions == {"torch": expected}


@pytest.mark.parametrize(("card", "said"), [(B200, "B200 (driver 570, compute capability 10.0)"), (T4_ON_470, "470")])
def test_nothing_is_downloaded_when_no_build_fits(team, host, wheels, card, said):
    host(card)
    write_entry(team, run=repro("cuda", TORCH))
    result = run_entry(team, python=None)
    assert (result.status, result.no_gpu, wheels.asked) == ("not-run", True, [])
    assert said in result.detail


def test_an_either_repro_moves_to_the_cpu_when_its_build_is_not_in_the_index(team, host, wheels):
    host(V100)
    del wheels.wheels["torch-2.13.0+cu126-py3-none-any.whl"]
    write_entry(team, run=repro("either", TORCH))
    result = run_entry(team, python=None)
    assert result.versions == {"torch": "2.13.0+cpu"}
    assert "needs torch 2.13.0+cu126" in result.substitutions[-1]


@pytest.mark.parametrize(
    ("visible", "order", "cards"),
    [("0", "", [H100]), ("0", "PCI_BUS_ID", [V100]), ("GPU-1a", "", [H100]), ("1,7,0", "", [V100]), ("-1", "", [])],
)
def test_visible_devices_are_numbered_as_cuda_numbers_them(host, monkeypatch, visible, order, cards):
    host(V100, H100)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setenv("CUDA_DEVICE_ORDER", order)
    assert [gpu.name for gpu in gpus.visible_gpus()] == [name for name, *_ in cards]


@each_host
def test_a_gpu_run_is_synchronous_and_needs_no_compiler(team, host, monkeypatch, card):
    host(card)
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    names = ("CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "TORCH_DISABLE_NATIVE_JIT", "CUDA_DEVICE_ORDER")
    assert shown(team, f"*map(os.environ.get, {names})") == "GPU-0abc 1 1 PCI_BUS_ID"


@needs_bubblewrap
@each_host
def test_the_drivers_libraries_are_visible_but_not_the_home_folder(team, host, tmp_path, monkeypatch, card):
    host(card)
    for name in ("real/libcuda.so.580", "home/secret"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    (tmp_path / "driver").mkdir()
    (tmp_path / "driver/libcuda.so.1").symlink_to(tmp_path / "real/libcuda.so.580")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}/driver::{tmp_path}/home")
    paths = [f"{tmp_path}/driver/libcuda.so.1", f"{tmp_path}/home/secret"]
    assert shown(team, f"*map(os.path.exists, {paths})") == "True False"


@needs_bubblewrap
@each_host
def test_a_missing_uvm_device_is_created_or_explained(team, host, program, card):
    host(card)
    (gpus.DEVICES / "nvidiactl").touch()
    program("nvidia-modprobe", "#!/bin/sh\nexit 1\n")
    write_entry(team, run=repro("cuda"))
    assert "sudo nvidia-modprobe -u -c=0" in run_entry(team).detail
    program("nvidia-modprobe", f'#!/bin/sh\n[ "$*" = "-u -c=0" ] && touch {gpus.DEVICES}/nvidia-uvm\n')
    assert shown(team, "os.path.exists('/dev/nvidia-uvm')", "cuda") == "True"


@pytest.fixture
def old_bubblewrap(program):
    refuse = 'case " $* " in *" --size "*) echo "bwrap: Unknown option --size" >&2; exit 1;; esac'
    program("bwrap", f'#!/bin/sh\n{refuse}\nexec {shutil.which("bwrap")} "$@"\n')


@needs_bubblewrap
def test_a_bubblewrap_without_size_still_isolates(team, old_bubblewrap):
    write_entry(team)
    assert run_entry(team).isolation == "bubblewrap"
    write_entry(team, run=repro(extra="shm_mb = 8"))
    assert "0.7.0" in run_entry(team).detail


@needs_bubblewrap
def test_the_actions_probe_notices_a_bubblewrap_without_size(program, request):
    program("sudo", "#!/bin/sh\nexit 1\n")
    probe = ["bash", ROOT / "action" / "sandbox.sh"]
    assert subprocess.check_output(probe, text=True) == ""
    request.getfixturevalue("old_bubblewrap")
    assert "has no --size" in subprocess.check_output(probe, text=True)


def test_the_table_has_every_repro_that_can_use_a_gpu(team, host, monkeypatch, capsys):
    host(H100)
    write_entry(team, "good", run=repro("cuda"))
    write_entry(team, "broken", run=repro("either"), script=f"1 / 0\n{SCRIPT}")
    write_entry(team, "pair", run=repro("cuda", "gpus = 2"))
    write_entry(team, "plain")
    monkeypatch.setattr("triage.cli.doctor_repros.KnowledgeBase", lambda _: KnowledgeBase(shipped=team))
    assert not print_table(load_settings(python=sys.executable, cache_dir=team.parent / "cache"), SILENT)
    printed = capsys.readouterr().out
    rows = [line.split(" | ")[:2] for line in printed.splitlines() if "repro.py" in line]
    assert rows == [["| broken/repro.py", "failed"], ["| good/repro.py", "passed"], ["| pair/repro.py", "not run"]]
    assert "1 x NVIDIA H100 80GB HBM3 (driver 580, compute capability 9.0)" in printed


def test_apple_silicon_is_kept_on_the_cpu(team, monkeypatch):
    """Real torch, with its own answer switched to yes as soon as its C extension has loaded."""
    script = """import os, sys

class Apple:
    def find_spec(self, name, *_):
        if name == "torch.backends":
            sys.modules["torch._C"]._mps_is_available = lambda: True

sys.meta_path.insert(0, Apple())
import torch
print(torch.backends.mps.is_available(), os.environ.get("ACCELERATE_USE_CPU"))
"""
    write_entry(team, script=script + SCRIPT)
    assert "True None" in run_entry(team).output
    for module in (command, supervise):
        monkeypatch.setattr(module, "on_macos", lambda: True)
    assert "False true" in run_entry(team, fresh=True).output


def test_telemetry_is_off_in_a_repro(team):
    names = ("DO_NOT_TRACK", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY", "RAY_USAGE_STATS_ENABLED")
    assert shown(team, f"*map(os.environ.get, {names})", "cpu") == "1 1 1 0"
