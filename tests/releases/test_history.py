import pytest

from triage.errors import TriageError
from triage.releases.history import history_of, state_of
from triage.releases.index import SHIPPED
from triage.releases.moves import moved_to
from triage.releases.names import search


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("huggingface_hub.utils._errors", "0.24.7"),
        ("huggingface_hub.cached_download", "0.25.2"),
        ("transformers.top_k_top_p_filtering", "4.38.2"),
        ("TrainingArguments(evaluation_strategy=)", "4.50.3"),
        ("Seq2SeqTrainingArguments(evaluation_strategy=)", "4.50.3"),
        ("DynamicCache.seen_tokens", "4.53.3"),
    ],
)
def test_last_release_in_the_shipped_index(name, last, tmp_path):
    [history] = search(name, tmp_path)
    assert [end for _, end in history.spans] == [last]


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("accelerate.utils.memory.clear_device_cache", "0.32.0"),
        ("Accelerator.unwrap_model(keep_torch_compile=)", "1.3.0"),
        ("transformers.Qwen3ForCausalLM", "4.51.0"),
        ("model_type=mistral", "4.34.0"),
        ("torch.uint64", "2.3.0"),
    ],
)
def test_first_release_in_the_shipped_index(name, first, tmp_path):
    [history] = search(name, tmp_path)
    assert history.spans == [(first, history.index.newest.version)]


@pytest.mark.parametrize(
    ("name", "release", "moved"),
    [
        ("huggingface_hub.utils._errors", "0.25.0", "huggingface_hub.errors"),
        ("transformers.deepspeed", "4.47.0", "transformers.integrations.deepspeed"),
        ("transformers.Trainer(tokenizer=)", "5.0.0", "transformers.Trainer(processing_class=)"),
        ("transformers.top_k_top_p_filtering", "4.40.0", None),
    ],
)
def test_where_a_name_moved(name, release, moved, tmp_path):
    history = history_of(name, tmp_path)
    assert moved_to(history, history.index.bit(release)) == moved


def test_the_shipped_index_stays_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 40_000_000


def test_what_is_not_a_name(tmp_path):
    assert search("transformers.NeverExisted", tmp_path) == []
    with pytest.raises(TriageError, match="is not a name"):
        search("import os; os.getcwd()", tmp_path)


def test_names_are_found_as_python_finds_them(registry):
    files = {
        "acme/__init__.py": "from .a import *\nfrom .loop import around\ntemporary = 1\ndel temporary\n",
        "acme/a.py": (
            "from typing import TYPE_CHECKING\nfrom .b import Base\n__all__ = ['Child']\n"
            "if TYPE_CHECKING:\n    from .b import Base as Hint\n"
            "class Child(Base): ...\ndef unlisted(): ...\n"
        ),
        "acme/b.py": (
            "class Base:\n    def __init__(self, size, **kwargs):\n        self.rate = kwargs.pop('rate')\n"
            "    def run(self, *, fast): ...\n"
        ),
        "acme/loop.py": "from . import around\n",
        "acme/folder/leaf.py": "",
    }
    registry.publish("acme", "1.0", files)
    registry.index("acme")
    there = [
        "Child",
        "a.unlisted",
        "Child.rate",
        "Child(size=)",
        "Child(rate=)",
        "Child.run(fast=)",
        "folder",
        "around",
    ]
    not_there = ["unlisted", "temporary", "a.Hint", "Child.size", "Child(other=)", "Child.run(slow=)"]
    assert [name for name in there + not_there if history_of(f"acme.{name}", registry.cache).present] == there
    assert not history_of("acme.Child(other=)", registry.cache).absent


@pytest.mark.parametrize(
    ("name", "transformers", "state", "decides"),
    [
        ("trl.SFTConfig(torch_empty_cache_steps=)", "4.41.2", "absent", "transformers"),
        ("trl.SFTConfig(torch_empty_cache_steps=)", "4.43.0", "present", "transformers"),
        ("trl.SFTConfig(packing=)", "4.41.2", "present", "trl"),
        ("trl.SFTConfig(pakcing=)", "4.41.2", "absent", "trl"),
        ("trl.SFTTrainer.save_model", "4.41.2", "present", "transformers"),
        ("trl.SFTTrainer.evaluate(ignore_keys=)", "4.41.2", "present", "transformers"),
        ("peft.LoraConfig(target_parameters=)", "4.41.2", "absent", "peft"),
        ("torch.multiprocessing.set_start_method", "4.41.2", "unknown", "torch"),
        ("transformers.AdamW", "4.50.0", "absent", "transformers"),
    ],
)
def test_base_classes_are_followed_into_other_packages(name, transformers, state, decides, tmp_path):
    installed = {"trl": "0.9.6", "peft": "0.15.2", "torch": "2.3.0", "transformers": transformers}
    found, history = state_of(name, installed, tmp_path)
    assert (found, history.index.package) == (state, decides)
