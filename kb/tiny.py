"""Tiny random-weight checkpoints for repros, which have no network. Works from transformers 4.31 on."""

import json
import tempfile
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaForCausalLM, PreTrainedTokenizerFast

WORDS = "the a cat dog sat ran on under mat tree is was good bad yes no hello world user assistant system . , ? :"
VOCABULARY = {word: number for number, word in enumerate(["<unk>", "<s>", "</s>", "<pad>", *WORDS.split()])}
SIZES = {
    "vocab_size": len(VOCABULARY),
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "max_position_embeddings": 128,
}


def tokenizer(pad=True):
    """A real fast tokenizer with one token for each of WORDS. Like Llama's, it may lack a pad token."""
    backend = Tokenizer(models.WordLevel(VOCABULARY, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        unk_token="<unk>",
        bos_token="<s>",
        eos_token="</s>",
        model_input_names=["input_ids", "attention_mask"],
        **({"pad_token": "<pad>"} if pad else {}),
    )


def model(architecture=LlamaForCausalLM, pad=True, **config):
    """A model of that class. Keyword arguments go to its config."""
    torch.manual_seed(0)
    tokens = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 3 if pad else None}
    return architecture(architecture.config_class(**{**SIZES, **tokens, **config}))


def checkpoint(architecture=LlamaForCausalLM, pad=True, **config):
    """A folder with a model and its tokenizer, to pass to `from_pretrained` in place of a Hub name."""
    folder = tempfile.mkdtemp(prefix="checkpoint-")
    model(architecture, pad, **config).save_pretrained(folder)
    tokenizer(pad).save_pretrained(folder)
    # Some releases forget which inputs the tokenizer returns, and would add token_type_ids on loading.
    update_json(Path(folder, "tokenizer_config.json"), model_input_names=["input_ids", "attention_mask"])
    return folder


def update_json(path, **changes):
    """Change a saved config, as another release or another author would have written it."""
    Path(path).write_text(json.dumps({**json.loads(Path(path).read_text()), **changes}))


def quick(**overrides):
    """Training arguments for two silent steps."""
    return {
        "output_dir": "out",
        "max_steps": 2,
        "report_to": "none",
        "save_strategy": "no",
        "disable_tqdm": True,
        **overrides,
    }


transformers.logging.disable_progress_bar()
