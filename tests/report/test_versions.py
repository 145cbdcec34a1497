import pytest

from triage.report import read_text


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("- `transformers` version: 4.45.0.dev0", {"transformers": "4.45.0.dev0"}),
        ("环境里trl的版本确实是0.9.6", {"trl": "0.9.6"}),
        ("accelerate也是0.34.2", {"accelerate": "0.34.2"}),
        ('peft = { version = "==0.13.2", extras = [] }\ntrl = { version = ">=0.9.6" }', {"peft": "0.13.2"}),
        ("- PyTorch version (GPU?): 2.3.1+cu121 (True)\n- Python version: 3.10.4", {"torch": "2.3.1+cu121"}),
        (
            "- Huggingface_hub version: 0.23.0\n- Tensorflow version (GPU?): not installed",
            {"huggingface-hub": "0.23.0"},
        ),
        ("- `llamafactory` version: 0.9.2\n- vLLM version: 0.7.3", {"llamafactory": "0.9.2", "vllm": "0.7.3"}),
        ("GCC version: 11.4.0\nCMake version: 3.22.1\n[pip3] numpy==1.26.4", {"numpy": "1.26.4"}),
        ("[conda] pytorch   2.1.0   py3.10_cuda12.1_0    pytorch", {"torch": "2.1.0"}),
        ("Package   Version\n------ ---\npeft      0.11.1\nPyYAML    6.0\n", {"peft": "0.11.1", "pyyaml": "6.0"}),
        ("regex   2024.5.15   pypi_0   pypi\nzlib    1.2.13   h5eee18b_1", {"regex": "2024.5.15", "zlib": "1.2.13"}),
        ("dependencies:\n  - datasets=2.19.1=pyhd8ed1ab_0\n    - trl==0.8.6", {"datasets": "2.19.1", "trl": "0.8.6"}),
        ("einops 0.8.0 fire 0.6.0 yarl 1.9.4", {"einops": "0.8.0", "fire": "0.6.0", "yarl": "1.9.4"}),
        ("torch version ........ 2.0.1\ndeepspeed info ....... 0.9.5, x", {"torch": "2.0.1", "deepspeed": "0.9.5"}),
        ("- tqdm: 4.62.3\n- ratio: 0.5", {"tqdm": "4.62.3"}),
        ("- HF Hub version: 0.30.1\n- TRL version: 0.16.0", {"huggingface-hub": "0.30.1", "trl": "0.16.0"}),
        ("Sentence Transformers version: 3.4.1", {"sentence-transformers": "3.4.1"}),
        ("| peft | 0.12.0 |", {"peft": "0.12.0"}),
        ("Name: some_lib\nVersion: 1.2.3\nSummary: x", {"some-lib": "1.2.3"}),
        ("Successfully installed flash-attn-2.6.3 trl-0.9.6", {"flash-attn": "2.6.3", "trl": "0.9.6"}),
        ("Unsloth 2024.8: Fast Qwen patching. Transformers = 4.44.2.", {"unsloth": "2024.8", "transformers": "4.44.2"}),
        ("O^O/ Torch: 2.5.1+cu124. CUDA: 7.5. Triton: 3.1.0", {"torch": "2.5.1+cu124", "triton": "3.1.0"}),
        ("[INFO] DeepSpeed info: version=0.14.4, git-hash=unknown", {"deepspeed": "0.14.4"}),
        ("Initializing a V1 LLM engine (v0.8.5) with config", {"vllm": "0.8.5"}),
        ("transformers.__version__ = '4.40.1'", {"transformers": "4.40.1"}),
        ("torch-2.1.2, peft v0.7.1 and version 0.7.4 of trl", {"torch": "2.1.2", "peft": "0.7.1", "trl": "0.7.4"}),
        ("My transformers version is 4.38.2.", {"transformers": "4.38.2"}),
        ("我的transformers版本是4.37.2，torch2.1.0", {"transformers": "4.37.2", "torch": "2.1.0"}),  # noqa: RUF001
        ("It works with trl 0.8.6.\nIt crashes with trl 0.9.4.", {"trl": "0.9.4"}),
        ("It worked on trl 0.8.6 but fails on trl 0.9.4.", {"trl": "0.9.4"}),
        ("I upgraded transformers from 4.45.2 to 4.46.0.", {"transformers": "4.46.0"}),
        ("I tried peft 0.5.0 once.\n- PEFT version: 0.6.2", {"peft": "0.6.2"}),
        ("It needs accelerate>=0.26.0, or torch 2.1 or later.", {}),
        ("ValueError: since torch 2.6 this is refused: pip install torch==2.5.1", {}),
        ("loss 0.53\nlr 0.0001\nepoch 1.25\ngrad_norm    12.5", {}),
    ],
)
def test_stated_versions(text, stated):
    assert read_text(text).stated == stated


def test_python_cuda_gpus_and_models():
    report = read_text(
        "Python version: 3.11.9 (main)\nPyTorch version: 2.4.0+cu118\nGPU 0: NVIDIA A100-SXM4-80GB\nand an rtx4090\n"
        'model = AutoModel.from_pretrained("some-org/tiny-2b")\n'
    )
    assert (report.python, report.cuda) == ("3.11.9", "11.8")
    assert (report.gpus, report.models) == (("A100", "RTX 4090"), ("some-org/tiny-2b",))


@pytest.mark.parametrize(
    ("path", "package", "module"),
    [
        (
            "/usr/local/lib/python3.10/dist-packages/huggingface_hub/hf_api.py",
            "huggingface-hub",
            "huggingface_hub/hf_api.py",
        ),
        ("C:\\conda\\envs\\a\\lib\\site-packages\\torch\\nn\\init.py", "torch", "torch/nn/init.py"),
        ("/env/lib/python3.9/site-packages/peft/init.py", "peft", "peft/__init__.py"),
        ("/env/lib/python3.9/site-packages/a-1.0-py3.9.egg/sklearn/base.py", "scikit-learn", "sklearn/base.py"),
        ("/code/transformers/src/transformers/trainer.py", "transformers", "transformers/trainer.py"),
        ("/code/trl-main/trl/trainer/utils.py", "trl", "trl/trainer/utils.py"),
        ("/code/LLaMA-Factory/src/llamafactory/cli.py", "llamafactory", "llamafactory/cli.py"),
        ("/code/datasets/src/datasets/load.py", "datasets", "datasets/load.py"),
        ("/code/pytorch/torch/optim/adam.py", "torch", "torch/optim/adam.py"),
        (".../accelerate/hooks.py", "accelerate", "accelerate/hooks.py"),
        ("/c/modules/transformers_modules/a/b/model.py", "transformers-modules", "transformers_modules/a/b/model.py"),
        ("/usr/lib/python3.12/json/decoder.py", "python", "json/decoder.py"),
        ("C:\\Python311\\Lib\\threading.py", "python", "threading.py"),
        ("/env/bin/torchrun", "torch", ""),
        ("/code/transformers/examples/pytorch/run_clm.py", None, ""),
        ("/code/project/src/datasets/coco.py", None, ""),
        ("/code/unsloth/train.py", None, ""),
        ("/code/project/lib/model.py", None, ""),
        ("/code/project/Lib/model.py", None, ""),
    ],
)
def test_a_frame_knows_its_package(path, package, module):
    frame = read_text(f'  File "{path}", line 1, in f\nKeyError: 1').failure.frames[0]
    assert (frame.package, frame.module) == (package, module)
