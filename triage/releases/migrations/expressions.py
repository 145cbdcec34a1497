"""Removed members of transformers' classes whose value a short expression gives. `$x` is the object."""

import re
from dataclasses import replace

from triage.releases.migrations.members import TOKENIZER
from triage.releases.migrations.model import Migration, rewritten
from triage.rewrite.slots import as_code

GENERATION_DEFAULTS = {
    **{"max_length": 20, "min_length": 0, "num_beams": 1, "num_beam_groups": 1, "num_return_sequences": 1},
    **{"do_sample": False, "early_stopping": False, "temperature": 1.0, "top_k": 50, "top_p": 1.0, "typical_p": 1.0},
    **{"length_penalty": 1.0, "repetition_penalty": 1.0, "no_repeat_ngram_size": 0, "diversity_penalty": 0.0},
    **dict.fromkeys(("bad_words_ids", "forced_bos_token_id", "forced_eos_token_id", "suppress_tokens")),
    **dict.fromkeys(("begin_suppress_tokens", "forced_decoder_ids", "max_new_tokens")),
}
"""What every model's config had before transformers 5."""
CONFIG_DEFAULTS = {
    **dict.fromkeys(("finetuning_task", "prefix", "task_specific_params", "decoder_start_token_id", "sep_token_id")),
    **dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id", "tokenizer_class")),
    **dict.fromkeys(("torchscript", "is_decoder", "add_cross_attention", "tie_encoder_decoder", "use_bfloat16"), False),
    **{"position_embedding_type": "absolute", "pruned_heads": {}},
}
_MASK = "$mask[:, None, None, :].to($x.dtype).sub(1).mul(torch.finfo($x.dtype).max)"
_SCALES = "$x.accelerator.scaler is not None"
# Each use, which starts with the member's name, and what takes its place.
_USES = {
    TOKENIZER: {
        "max_len": "$x.model_max_length",
        "max_model_input_sizes[$name]": "$x.model_max_length",
        "num_added_tokens(...)": "$x.num_special_tokens_to_add(...)",
        "encoder": "$x.get_vocab()",
        "decoder[$id]": "$x.convert_ids_to_tokens($id)",
        "ids_to_tokens[$id]": "$x.convert_ids_to_tokens($id)",
        "ids_to_tokens": "{number: token for token, number in $x.get_vocab().items()}",
        "_convert_token_to_id(...)": "$x.convert_tokens_to_ids(...)",
        "_convert_token_to_id_with_added_voc(...)": "$x.convert_tokens_to_ids(...)",
        "_tokenize(...)": "$x.tokenize(...)",
        "wordpiece_tokenizer.tokenize(...)": "$x.tokenize(...)",
        "basic_tokenizer": "BasicTokenizer(do_lower_case=$x.do_lower_case)",
        "lang_code_to_id[$code]": "$x.convert_tokens_to_ids($code)",
        "all_special_tokens_extended": "$x.all_special_tokens",
        "special_tokens_map_extended": "$x.special_tokens_map",
        "unique_no_split_tokens": "list($x.get_added_vocab())",
        "default_chat_template": "$x.chat_template",
        **dict.fromkeys(("sp_model.get_piece_size()", "sp_model.vocab_size()"), "$x.vocab_size"),
        "sp_model.piece_to_id(...)": "$x.convert_tokens_to_ids(...)",
        "sp_model.id_to_piece(...)": "$x.convert_ids_to_tokens(...)",
        "sp_model.encode_as_pieces(...)": "$x.tokenize(...)",
    },
    "transformers.BatchEncoding": {"words(...)": "$x.word_ids(...)"},
    "transformers.Trainer": {
        "is_world_master()": "$x.is_world_process_zero()",
        "is_local_master()": "$x.is_local_process_zero()",
        **{name: f"$x.state.{name}" for name in ("global_step", "epoch", "log_history", "total_flos")},
        **dict.fromkeys(("use_amp", "use_cuda_amp", "do_grad_scaling"), _SCALES),
        **{f"_{name}": f'getattr($x, "_gen_kwargs", {{}}).get("{name}")' for name in ("max_length", "num_beams")},
        "scaler": "$x.accelerator.scaler",
        **dict.fromkeys(("use_apex", "use_cpu_amp", "use_tune_checkpoints"), "False"),
        **dict.fromkeys(("sharded_ddp", "_past"), "None"),
        "fsdp": "$x.args.fsdp or None",
        "prediction_loop if $x.args.use_legacy_prediction_loop else $x.evaluation_loop": "$x.evaluation_loop",
        "prediction_loop": "$x.evaluation_loop",
        "_nested_gather(...)": "$x.accelerator.gather(...)",
        "_pad_across_processes($tensor)": "$x.accelerator.pad_across_processes($tensor, dim=1, pad_index=-100)",
        "_rotate_checkpoints(...)": "rotate_checkpoints(save_total_limit=$x.args.save_total_limit, "
        "best_model_checkpoint=$x.state.best_model_checkpoint, ...)",
        "get_num_trainable_parameters()": "$x.model.num_parameters(only_trainable=True)",
        "get_learning_rates()": '[group["lr"] for group in $x.optimizer.param_groups]',
    },
    "transformers.TrainingArguments": {
        "logging_dir": 'os.environ.get("TENSORBOARD_LOGGING_DIR", os.path.join($x.output_dir, "runs"))',
        "tpu_metrics_debug": '"tpu_metrics_debug" in $x.debug',
        "adafactor": '$x.optim == "adafactor"',
        "evaluate_during_training": '$x.eval_strategy != "no"',
        "include_inputs_for_metrics": '"inputs" in $x.include_for_metrics',
        "split_batches": "$x.accelerator_config.split_batches",
        "dispatch_batches": "$x.accelerator_config.dispatch_batches",
        **dict.fromkeys(("use_legacy_prediction_loop", "jit_mode_eval", "use_ipex", "use_mps_device"), "False"),
        **dict.fromkeys(("tpu_num_cores", "push_to_hub_organization"), "None"),
        **dict.fromkeys(("fp16_backend", "half_precision_backend"), '"auto"'),
        **{"past_index": "-1", "sharded_ddp": "[]", "fp16_opt_level": '"O1"'},
    },
    "transformers.PreTrainedModel": {
        "freeze_feature_extractor()": "$x.freeze_feature_encoder()",
        "get_head_mask(None, $layers, ...)": "[None] * $layers",
        "get_head_mask($mask, $layers, ...)": "[None] * $layers if $mask is None else $mask",
        "get_extended_attention_mask($mask, ...)": _MASK,
        "invert_attention_mask($mask)": _MASK,
        "to_bettertransformer()": "$x",
        "reverse_bettertransformer()": "$x",
        "greedy_search($ids, ...)": "$x.generate($ids, do_sample=False, ...)",
        "sample($ids, ...)": "$x.generate($ids, do_sample=True, ...)",
        **dict.fromkeys(("is_parallelizable", "model_parallel"), "False"),
        **{name: f"$x.model.{name}" for name in ("language_model", "vision_tower", "multi_modal_projector", "visual")},
    },
    "transformers.PreTrainedConfig": {"rope_theta": '$x.rope_parameters["rope_theta"]', "n_ctx": "$x.n_positions"},
    "transformers.ProcessorMixin": {"feature_extractor": "$x.image_processor"},
    "transformers.DataCollatorForLanguageModeling": {"mask_tokens(...)": "$x.torch_mask_tokens(...)"},
}
_IMPORTS = (
    "import os",
    "import torch",
    "from transformers import BasicTokenizer",
    "from transformers.trainer_utils import rotate_checkpoints",
)
_LOST = {
    "get_extended_attention_mask": "It suits an encoder's padding mask. A decoder's must be causal too.",
    "get_head_mask": "The layers ignore a head mask.",
    "to_bettertransformer": "Attention uses torch's fused kernels by default.",
}


def _rows(owner: str, uses: dict[str, str]) -> list[Migration]:
    by_member: dict[str, list[tuple[str, str]]] = {}
    for use, new in uses.items():
        by_member.setdefault(re.split(r"\W", use)[0], []).append((f"$x.{use}", new))
    return [
        replace(
            rewritten(f"{owner}.{name}", _advice(pairs[-1][1], name), *pairs, imports=_IMPORTS, review=name in _LOST),
            lost=_LOST.get(name, ""),
        )
        for name, pairs in by_member.items()
    ]


def _advice(new: str, name: str) -> str:
    return (
        "Call the tokenizer's own methods"
        if name == "sp_model"
        else f"Use `{new.replace('$x.', '').replace('$x', 'self').replace('$', '')}`"
    )


def _of_config(name: str, default: object) -> Migration:
    pairs = [(f"$x.{name}", f'getattr($x, "{name}", {as_code(default)})')]
    if name not in GENERATION_DEFAULTS:
        return rewritten(f"transformers.PreTrainedConfig.{name}", "Read it with its old default", *pairs)
    read = f"$x.generation_config.{name}" + (f" or {default}" if default is not None else "")
    pairs.insert(0, (f"$x.config.{name}", read))
    return rewritten(f"transformers.PreTrainedConfig.{name}", "Read it from `generation_config`", *pairs, review=True)


ROWS = [
    *(row for owner, uses in _USES.items() for row in _rows(owner, uses)),
    *(_of_config(name, default) for name, default in (GENERATION_DEFAULTS | CONFIG_DEFAULTS).items()),
]
