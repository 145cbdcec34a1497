"""Which crashes are put down to unsloth's own code. The reports are written by hand."""

import pytest

from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings

LIB = "/env/lib/python3.11/site-packages/"
MODULE = (f"{LIB}torch/nn/modules/module.py", "__getattr__", "raise AttributeError(")
LOADING = ("/home/a/train.py", "<module>", "model, tokenizer = FastLanguageModel.from_pretrained(")
TRAINING = ("/home/a/train.py", "<module>", "trainer.train()")
GRPO = "/home/a/unsloth_compiled_cache/UnslothGRPOTrainer.py"
SHAPES = "RuntimeError: The size of tensor a (3) must match the size of tensor b (4) at non-singleton dimension 1"


@pytest.fixture(scope="module")
def is_blamed():
    pipeline = Pipeline(load_settings(verify=False, trackers=()))

    def blamed(error, *frames, prose="I train with unsloth."):
        lines = [f'  File "{path}", line 9000, in {function}\n    {code}' for path, function, code in frames]
        text = "\n".join([prose, *(["Traceback (most recent call last):"] if frames else []), *lines, error])
        answer = pipeline.diagnose(read_text(text, "It crashes"), "issue")
        assert not [note for note in answer.notes if "bug in triage" in note]
        return [match.id for match in answer.matches][:1] == ["unsloth:own-code"]

    return blamed


def lacks(owner, name):
    return f"AttributeError: '{owner}' object has no attribute '{name}'"


def test_a_name_that_only_unsloth_uses_needs_no_frames(is_blamed):
    assert is_blamed(lacks("ZorkModel", "_saved_temp_tokenizer"), prose="")
    assert is_blamed(lacks("UnslothZorkTrainer", "zork"), prose="")
    assert is_blamed("AttributeError: _saved_temp_tokenizer")
    assert is_blamed("TypeError: grpo_zork() takes 2 positional arguments but 3 were given")
    assert not is_blamed("TypeError: zork() takes 2 positional arguments but 3 were given")
    assert not is_blamed(lacks("ZorkModel", "zork"))
    assert not is_blamed(lacks("UnslothZorkTrainer", "zork"), ("/home/a/train.py", "<module>", "trainer.zork()"))


def test_an_undefined_name_that_the_reporter_does_not_use(is_blamed):
    error = "NameError: name 'zork_indices' is not defined"
    assert is_blamed(error)
    assert is_blamed(error, TRAINING)
    assert is_blamed(error, prose="With unsloth and:\n- zork_indices: 1.2.0")
    assert not is_blamed(error, prose="With unsloth:\n```\nzork_indices = 0.5\n```")
    assert not is_blamed(error, prose="I load unsloth/zork-7b with transformers.")
    assert not is_blamed(error, prose="With unsloth:\n```\nprint(zork_indices)\n```")
    assert not is_blamed(error, ("/home/a/train.py", "<module>", "print("))
    assert not is_blamed("NameError: name 'train_dataset' is not defined")


def test_frames_that_are_folded_away_under_the_loader(is_blamed):
    assert is_blamed(lacks("ZorkModel", "zork"), LOADING, MODULE)
    assert not is_blamed(lacks("ZorkModel", "zork"), TRAINING, MODULE)
    assert not is_blamed(lacks("tuple", "zork"), LOADING)


@pytest.mark.parametrize(
    ("module", "code", "error", "expected"),
    [
        ("unsloth/models/llama.py", "self.zork(x)", lacks("ZorkAttention", "zork"), True),
        ("unsloth/models/llama.py", "found.span(0)", lacks("NoneType", "span"), True),
        ("unsloth/models/llama.py", "zork(a)", "TypeError: zork() missing 1 required positional argument: 'b'", True),
        ("unsloth/models/llama.py", "inspect.getsource(zork)", "OSError: could not get source code", True),
        ("unsloth/save.py", "layers[name]", "KeyError: 'zork'", True),
        ("unsloth/chat_templates.py", "row[name]", "KeyError: 'zork'", False),
        ("unsloth/models/llama.py", "ids.shape", lacks("list", "shape"), False),
        ("unsloth_zoo/dataset_utils.py", "rows.zork()", lacks("DataFrame", "zork"), False),
    ],
)
def test_unsloths_line_misreads_another_library(is_blamed, module, code, error, expected):
    assert is_blamed(error, (LIB + module, "step", code)) == expected


def test_grpos_loss_is_unsloths_but_the_rewards_are_not(is_blamed):
    assert is_blamed(SHAPES, (GRPO, "grpo_compute_loss", "new - old"))
    assert not is_blamed(SHAPES, (GRPO, "_calculate_rewards", "rewards[:, i] = output"))
