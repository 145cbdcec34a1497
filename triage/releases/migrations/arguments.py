"""What became of the keywords of transformers' `TrainingArguments`, `Trainer` and loaders."""

from typing import Any

from triage.releases.migrations.model import Migration, dropped, moved, renamed, unless_default
from triage.rewrite import Insert, Keyword

ARGUMENTS = "transformers.*TrainingArguments|trl.*Config"
TRAINERS = "transformers.*Trainer|trl.*Trainer"
MODELS = "|".join(
    f"{name}.from_pretrained"
    for name in (
        "transformers.*Model",
        "transformers.AutoModel*",
        "transformers.*[a-zA-Z0-9]For[A-Z]*",
        "peft.AutoPeft*",
    )
)
_TOKENIZERS = "transformers.*Tokenizer*|transformers.*Tokenizer*.__call__"
_ENCODERS = f"{_TOKENIZERS}|transformers.*Tokenizer*.encode|transformers.*Tokenizer*.encode_plus"
_ENCODERS += "|transformers.*Tokenizer*.batch_encode_plus"
_PIPELINES = "transformers.pipeline|transformers.*Pipeline|transformers.*Pipeline.__call__"
_REMOVED: dict[str, Any] = {"entry": "training-arguments-removed"}
_V5: dict[str, Any] = {"since": "transformers 5.0"}
BITSANDBYTES = (
    *("load_in_4bit", "load_in_8bit", "llm_int8_threshold", "llm_int8_skip_modules", "llm_int8_has_fp16_weight"),
    *("llm_int8_enable_fp32_cpu_offload", "bnb_4bit_compute_dtype", "bnb_4bit_quant_type"),
    *("bnb_4bit_use_double_quant", "bnb_4bit_quant_storage"),
)


def _variable(name: str, variable: str) -> Migration:
    code = f'os.environ["{variable}"] = str($arg_{name})'
    rewrites = (
        Keyword(call=ARGUMENTS, name=name, remove=True, applicability="safe"),
        Insert(before=ARGUMENTS, code=code, imports=("import os",), applicability="safe"),
    )
    return Migration(ARGUMENTS, name, f"Set the variable `{variable}` instead", rewrites, **_REMOVED)


def _key(name: str, holder: str, key: str = "") -> Migration:
    return renamed(ARGUMENTS, name, holder, f'{{"{key or name}": $value}}', advice=f"Put it in `{holder}`")


def _value(name: str, old: str, new: str, since: str, lost: str = "") -> Migration:
    rewrite = Keyword(call=ARGUMENTS, name=name, if_value=old, value=new, applicability="safe")
    return Migration(ARGUMENTS, name, f"Use `{new}`", (rewrite,), lost, since=since, if_value=old, value_only=True)


_TRAINING = [
    renamed(ARGUMENTS, "evaluation_strategy", "eval_strategy", entry="evaluation-strategy-renamed"),
    renamed(ARGUMENTS, "warmup_ratio", "warmup_steps", "0.999999", if_value="1", **_REMOVED),
    renamed(
        ARGUMENTS,
        "warmup_ratio",
        "warmup_steps",
        advice="Give the ratio to `warmup_steps`, which reads a value below 1 as a share of all steps",
        **_REMOVED,
    ),
    *dropped(ARGUMENTS, "group_by_length adafactor include_inputs_for_metrics", "", if_value="False", **_REMOVED),
    renamed(
        ARGUMENTS, "group_by_length", "train_sampling_strategy", '"group_by_length" if $value else "random"', **_REMOVED
    ),
    renamed(ARGUMENTS, "adafactor", "optim", '"adafactor" if $value else "adamw_torch"', **_REMOVED),
    renamed(ARGUMENTS, "include_inputs_for_metrics", "include_for_metrics", '["inputs"] if $value else []', **_REMOVED),
    renamed(ARGUMENTS, "include_tokens_per_second", "include_num_input_tokens_seen", **_REMOVED),
    renamed(ARGUMENTS, "no_cuda", "use_cpu", **_REMOVED),
    renamed(ARGUMENTS, "per_gpu_train_batch_size", "per_device_train_batch_size", **_REMOVED),
    renamed(ARGUMENTS, "per_gpu_eval_batch_size", "per_device_eval_batch_size", **_REMOVED),
    renamed(ARGUMENTS, "push_to_hub_token", "hub_token", **_REMOVED),
    renamed(ARGUMENTS, "push_to_hub_model_id", "hub_model_id", **_REMOVED),
    renamed(ARGUMENTS, "torchdynamo", "torch_compile_backend", **_REMOVED),
    renamed(ARGUMENTS, "xpu_backend", "ddp_backend"),
    renamed(ARGUMENTS, "tpu_metrics_debug", "debug", '"tpu_metrics_debug" if $value else ""', **_REMOVED),
    Migration(ARGUMENTS, "push_to_hub_organization", 'Write `hub_model_id="organization/name"`', **_REMOVED),
    _variable("logging_dir", "TENSORBOARD_LOGGING_DIR"),
    _variable("tpu_num_cores", "TPU_NUM_CORES"),
    _variable("ray_scope", "RAY_SCOPE"),
    _key("dispatch_batches", "accelerator_config"),
    _key("split_batches", "accelerator_config"),
    _key("fsdp_min_num_params", "fsdp_config", "min_num_params"),
    _key("fsdp_transformer_layer_cls_to_wrap", "fsdp_config", "transformer_layer_cls_to_wrap"),
    *dropped(
        ARGUMENTS,
        "overwrite_output_dir",
        "`Trainer` never read it. It writes into `output_dir` whatever is there, and resumes only on request.",
        **_REMOVED,
    ),
    *dropped(ARGUMENTS, "use_mps_device", "MPS is used whenever it is there, unless `use_cpu` is set.", **_REMOVED),
    *dropped(ARGUMENTS, "mp_parameters _n_gpu", "The launcher sets it.", **_REMOVED),
    *unless_default(
        ARGUMENTS, "save_safetensors", "True", "Weights are saved as safetensors, never as `.bin`.", **_REMOVED
    ),
    *unless_default(ARGUMENTS, "half_precision_backend", '"auto"', "`torch.amp` is used, never Apex.", **_REMOVED),
    *unless_default(ARGUMENTS, "fp16_backend", '"auto"', "`torch.amp` is used, never Apex.", **_REMOVED),
    *dropped(ARGUMENTS, "fp16_opt_level", "Only Apex read it, and that is no longer used.", **_REMOVED),
    *unless_default(ARGUMENTS, "jit_mode_eval", "False", "Evaluation is not traced. See `torch_compile`.", **_REMOVED),
    *unless_default(ARGUMENTS, "past_index", "-1", "A model's past state is not fed to the next step.", **_REMOVED),
    *unless_default(ARGUMENTS, "use_legacy_prediction_loop", "False", "`evaluation_loop` is used.", **_REMOVED),
    *unless_default(ARGUMENTS, "use_ipex", "False", "Intel's extension is no longer applied."),
    *unless_default(ARGUMENTS, "sharded_ddp", "False", "Nothing is sharded. Use `fsdp` for that."),
    *unless_default(ARGUMENTS, "tp_size", "0", "No tensor parallelism. Use `parallelism_config` for that."),
    _value(
        "optim", '"adamw_hf"', '"adamw_torch"', "transformers 4.50", "The same algorithm, as PyTorch implements it."
    ),
    renamed(TRAINERS, "tokenizer", "processing_class", entry="trainer-tokenizer-renamed"),
    renamed(ARGUMENTS, "evaluate_during_training", "eval_strategy", '"steps" if $value else "no"'),
    moved(TRAINERS, "prediction_loss_only", "args", position=1),
    *dropped("transformers.*Trainer._save_checkpoint", "metrics", "The best metric is chosen before it is called."),
    Migration(TRAINERS, "tb_writer", "Pass `callbacks=[TensorBoardCallback(writer)]`"),
    renamed("*Trainer.train", "model_path", "resume_from_checkpoint"),
]

_TOKEN: dict[str, Any] = {"entry": "use-auth-token-removed", **_V5}
_LOADING = [
    *dropped(MODELS, "load_in_4bit load_in_8bit", "", if_value="False", entry="load-in-bits-removed", **_V5),
    *(
        moved(
            MODELS, name, "quantization_config", "transformers.BitsAndBytesConfig", entry="load-in-bits-removed", **_V5
        )
        for name in BITSANDBYTES
    ),
    renamed(f"{MODELS}|transformers.pipeline|transformers.*.push_to_hub", "use_auth_token", "token", **_TOKEN),
    renamed("transformers.*.from_pretrained", "use_auth_token", "token", ignored=True, **_TOKEN),
    *dropped(MODELS, "use_flash_attention_2", "", if_value="False", since="transformers 4.53"),
    renamed(
        MODELS,
        "use_flash_attention_2",
        "attn_implementation",
        '"flash_attention_2" if $value else None',
        since="transformers 4.53",
    ),
    Migration(MODELS, "gradient_checkpointing", "Call `model.gradient_checkpointing_enable()` after loading", **_V5),
    *dropped(MODELS, "resume_download", "Downloads always resume.", **_V5),
    *dropped(MODELS, "from_tf from_flax", "Only PyTorch weights load.", True, if_value="True", ignored=True, **_V5),
    *dropped(_PIPELINES, "framework", "", if_value='"pt"', **_V5),
    *dropped("transformers.*.push_to_hub", "use_temp_dir", "A temporary folder is always used.", **_V5),
    *unless_default("transformers.*.push_to_hub", "safe_serialization", "True", "Weights go up as safetensors.", **_V5),
    Migration("transformers.*.push_to_hub", "organization", 'Write the repository as `"organization/name"`', **_V5),
    *dropped(
        "transformers.*.save_pretrained",
        "safe_serialization",
        "Weights are saved as safetensors. For a `.bin` file, call `torch.save(model.state_dict(), path)`.",
        review=True,
        if_value="False",
        ignored=True,
        **_V5,
    ),
    renamed(_ENCODERS, "pad_to_max_length", "padding", '"max_length"', if_value="True", ignored=True, **_V5),
    renamed(
        "transformers.*Tokenizer*.add_special_tokens",
        "replace_additional_special_tokens",
        "replace_extra_special_tokens",
        **_V5,
    ),
    renamed(_PIPELINES, "grouped_entities", "aggregation_strategy", '"simple" if $value else "none"', **_V5),
    renamed(_PIPELINES, "topk", "top_k", since="transformers 4.0"),
    renamed(_PIPELINES, "multi_class", "multi_label", ignored=True, **_V5),
    Migration(_PIPELINES, "return_all_scores", "Pass `top_k=None`", ignored=True, if_value="True", **_V5),
    *dropped("*.generate", "return_legacy_cache", "The cache is a `Cache` object.", True, **_V5),
    renamed("*.generate", "logits_warper", "logits_processor", **_V5),
    renamed("*.generate", "eos_token_ids", "eos_token_id", since="transformers 4.0"),
    renamed(_ENCODERS, "truncation_strategy", "truncation", ignored=True, **_V5),
    renamed(_ENCODERS, "is_pretokenized", "is_split_into_words", ignored=True, since="transformers 4.0"),
    renamed(f"{_TOKENIZERS}|transformers.*Tokenizer*.batch_encode_plus", "batch_text_or_text_pairs", "text", **_V5),
    *dropped("transformers.DataCollatorForLanguageModeling", "tf_experimental_compile", "It was for TensorFlow."),
    *(
        Migration(
            "transformers.pipeline", "task", advice, entry=entry, since=since, if_value=f'"{task}"', value_only=True
        )
        for tasks, advice, entry, since in (
            (
                "summarization translation text2text-generation translation_en_to_de translation_en_to_fr",
                "Load the model with `AutoModelForSeq2SeqLM` and call `generate`",
                "seq2seq-pipelines-removed",
                "transformers 5.0",
            ),
            ("question-answering", "Load the model with `AutoModelForQuestionAnswering`", "", "transformers 5.3"),
            ("visual-question-answering", "Use the task `image-text-to-text`", "", "transformers 5.3"),
            ("conversational", "Give the messages to the task `text-generation`", "", "transformers 4.42"),
        )
        for task in tasks.split()
    ),
]

ROWS = [*_TRAINING, *_LOADING]
