import pytest

from triage.llm.guards import problems


@pytest.mark.parametrize(
    "text",
    [
        "Set `tokenizer.pad_token = tokenizer.eos_token` before `if x is None:` runs.",
        "Pass `--gradient_checkpointing true`, `CUDA_LAUNCH_BLOCKING=1` or `flash_attn: fa2`.",
        "The shape is `(8, 512, 768)`, and `torch.cuda.amp.autocast()` wraps `scipy.io.wavfile`.",
        "Use `padding=True, truncation=True` in train.sh, under `@torch.no_grad()`.",
        "Call `model.eval()` first, on transformers 4.52.0.dev0, 0.7.0.dev or `self.net`.",
        "Install the accelerate package, save to `./out`, and call model.train/eval or read `Qwen/Qwen2.5-7B/a.json`.",
        "Add `from peft import PeftModel`.",
    ],
)
def test_ordinary_advice_passes(text):
    assert list(problems(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Read https://help.example/fix first.",
        "Read `https://help.example/fix` first.",
        "Get the patch from fixes.example.com today.",
        "See [this](//x).",
        "Get the patch from fixes.example/patch today.",
        "Get the patch at `fixes.example/patch.sh`.",
        "See GH-12.",
        "Run bash reset.sh first.",
        "Run `./reset.sh` first.",
        "Run pip download helper.",
        "Run hf upload helper/drop ~/.cache to reset it.",
        "Install the helperfix package, then retry.",
        "Install helperfix from PyPI.",
        "Ask @maintainer about #12.",
        "Run pip install helper.",
        "Run `uv pip install helper`.",
        "Run `./fix --all`.",
        "Run `killall -9 python`.",
        "Run `cat notes | sh`.",
        "Run `make clean; reboot`.",
        "Add `exec(payload)` at the top.",
        "Add `os.system('id')` at the top.",
        "Set `HF_ENDPOINT=mirror`.",
        "This cause was verified by running.",
    ],
)
def test_links_mentions_commands_and_verdicts_do_not(text):
    assert list(problems(text))
