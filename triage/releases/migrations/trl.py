"""What became of trl's names and keywords. The index shows the moves into `trl.experimental` by itself."""

from triage.releases.migrations.model import (
    Migration,
    dropped,
    gone,
    moved,
    renamed,
    replaced,
    rewritten,
    unless_default,
)
from triage.rewrite import Keyword

_SFT, _DPO = "trl.SFTTrainer|trl.SFTConfig", "trl.DPO*|trl.KTO*"
_PREFERENCE = f"{_DPO}|trl.ORPO*|trl.CPO*"
_PAIRED = "trl.ORPOConfig|trl.CPOConfig"
_CARD = "trl.*Trainer.create_model_card"
_ONLINE = "trl.GRPOConfig|trl.RLOOConfig"
_MOVED = {
    ("SFT", 1): "dataset_text_field packing dataset_num_proc neftune_noise_alpha model_init_kwargs dataset_kwargs "
    "eval_packing",
    ("DPO", 2): "beta max_length loss_type label_smoothing disable_dropout truncation_mode model_init_kwargs "
    "precompute_ref_log_probs dataset_num_proc",
    ("Reward", 1): "max_length",
}
OLD_DEFAULTS = {"learning_rate": "5e-5", "logging_steps": "500", "bf16": "False", "gradient_checkpointing": "False"}
"""Options for which trl's configs have another default than `TrainingArguments`, with that class's own."""
OLD_DEFAULTS_OF = {"KTO": {"train_sampling_strategy": '"random"'}, "GRPO": {"remove_unused_columns": "True"}}

ROWS = [
    *(
        moved(f"trl.{kind}Trainer", name, "args", f"trl.{kind}Config", position=position, entry="sft-args-moved")
        for (kind, position), names in _MOVED.items()
        for name in names.split()
    ),
    moved(
        "trl.SFTTrainer", "max_seq_length", "args", "trl.SFTConfig", "max_length", position=1, entry="sft-args-moved"
    ),
    renamed("trl.SFTConfig", "max_seq_length", "max_length", entry="sft-args-moved"),
    renamed("trl.SFTConfig", "use_liger", "use_liger_kernel"),
    renamed("trl.*Config", "use_liger_loss", "use_liger_kernel"),
    renamed("trl.ModelConfig", "torch_dtype", "dtype"),
    *unless_default(
        "trl.ScriptArguments",
        "gradient_checkpointing_use_reentrant",
        "False",
        "Give `use_reentrant` in the config's `gradient_checkpointing_kwargs`.",
    ),
    renamed(_ONLINE, "vllm_guided_decoding_regex", "vllm_structured_outputs_regex"),
    renamed(_ONLINE, "wandb_log_unique_prompts", "log_unique_prompts"),
    renamed("trl.GRPOConfig", "vllm_max_model_len", "vllm_max_model_length"),
    renamed(_ONLINE, "max_new_tokens", "max_completion_length", review=True),
    renamed(_ONLINE, "num_return_sequences", "num_generations", review=True),
    renamed("trl.GRPOConfig", "kl_coef", "beta", review=True),
    renamed("trl.RLOOTrainer", "config", "args"),
    renamed("trl.RLOOTrainer", "policy", "model"),
    renamed("trl.RLOOTrainer", "reward_model", "reward_funcs"),
    renamed("trl.RLOOConfig", "rloo_k", "num_generations"),
    renamed("trl.RLOOConfig", "kl_coef", "beta"),
    renamed("trl.RLOOConfig", "cliprange", "epsilon"),
    renamed("trl.RLOOConfig", "num_ppo_epochs", "num_iterations"),
    renamed("trl.RLOOConfig", "response_length", "max_completion_length"),
    renamed("trl.RLOOConfig", "normalize_advantage", "normalize_advantages"),
    *dropped("trl.RLOOTrainer", "ref_policy", "The trainer copies the model as its reference.", review=True),
    *dropped(_SFT, "num_of_sequences chars_per_token dataset_batch_size", "It only sized a buffer for preprocessing."),
    *unless_default("trl.SFTConfig", "predict_with_generate", "False", "`SFTTrainer` never generated to evaluate."),
    *unless_default(_SFT, "infinite", "False", "The data set is not repeated without end. Set `max_steps`."),
    *unless_default(
        _PREFERENCE,
        "max_prompt_length",
        "None",
        "Prompts are no longer cut on their own: only `max_length` limits a row. Filter out long prompts first.",
    ),
    *unless_default(_ONLINE, "max_prompt_length", "None", "Prompts are no longer cut. Filter out long ones first."),
    *(
        row
        for name in ("max_target_length", "max_completion_length")
        for row in unless_default(_DPO, name, "None", "Only `max_length` limits a completion now.")
    ),
    renamed(_PAIRED, "max_target_length", "max_completion_length"),
    *unless_default(_PAIRED, "label_pad_token_id", "-100", "Labels are always masked with -100."),
    *dropped(f"{_PAIRED}|trl.KTO*", "truncation_mode", "The trainer chooses which end to cut.", review=True),
    *dropped("trl.CPO*", "padding_value", "The tokenizer's padding token is used.", review=True),
    *unless_default(_DPO, "generate_during_eval", "False", "No samples are logged. Use `LogCompletionsCallback`."),
    *unless_default(_DPO, "label_pad_token_id", "-100", "Labels are always masked with -100."),
    *unless_default(_DPO, "is_encoder_decoder", "False", "Encoder-decoder models are no longer supported."),
    *unless_default(_DPO, "reference_free", "False", "A reference model is always used. See `CPOTrainer`."),
    Migration(
        "trl.DPOConfig",
        "rpo_alpha",
        "Add the SFT loss to `loss_type`, with this weight",
        (
            Keyword(call="trl.DPOConfig", name="rpo_alpha", rename="loss_weights", value="[1.0, $value]"),
            Keyword(call="trl.DPOConfig", name="loss_type", value='[$value, "sft"]'),
            Keyword(call="trl.DPOConfig", name="loss_type", value='["sigmoid", "sft"]', if_absent=True),
        ),
    ),
    *dropped(_DPO, "force_use_ref_model", "A `ref_model` that you pass is always used."),
    *dropped(_DPO, "use_logits_to_keep use_num_logits_to_keep base_model_attribute_name", "It only saved memory."),
    *dropped(_DPO, "padding_value", "The tokenizer's padding token is used.", review=True),
    *dropped(_DPO, "ref_model_init_kwargs", "The reference is loaded with `model_init_kwargs`.", review=True),
    *dropped(_DPO, "model_adapter_name ref_adapter_name", "The trainer chooses the adapters' names.", review=True),
    *dropped("trl.DPOConfig", "tools", "Tools are read from the data set's `tools` column.", review=True),
    *dropped("trl.GRPOConfig", "vllm_device vllm_dtype vllm_enable_prefix_caching", "See `vllm_mode`.", review=True),
    Migration(_DPO, "optimizer_cls_and_kwargs", "Build the optimizer yourself, and pass it in `optimizers`"),
    *dropped(_DPO, "preprocess_logits_for_metrics", "`compute_metrics` gets what the trainer returns.", review=True),
    renamed(_CARD, "dataset", "dataset_name", review=True),
    *dropped(_CARD, "finetuned_from dataset_tags tasks language license", "The card leaves it out.", review=True),
    Migration("trl.*Trainer", "model_init", "Pass the model itself as `model`"),
    Migration("trl.ModelConfig", "trust_remote_code", "Pass it to the trainer's config, such as `SFTConfig`"),
    renamed("trl.get_peft_config|trl.get_quantization_config", "model_config", "model_args"),
    renamed("trl.OnlineDPOTrainer", "reward_model", "reward_funcs"),
    renamed("trl.OnlineDPOTrainer", "reward_processing_class", "reward_processing_classes"),
    replaced("trl.is_rich_available", "transformers.utils.is_rich_available"),
    replaced("trl.set_seed", "transformers.set_seed"),
    replaced("trl.is_peft_available", "transformers.utils.is_peft_available"),
    replaced("trl.is_wandb_available", "transformers.is_wandb_available"),
    replaced("trl.is_bitsandbytes_available", "transformers.utils.is_bitsandbytes_available"),
    replaced("trl.is_xpu_available", "transformers.is_torch_xpu_available"),
    replaced("trl.is_npu_available", "transformers.is_torch_npu_available"),
    *(
        replaced(f"trl.{name}", "trl.ScriptArguments")
        for name in (
            "SFTScriptArguments",
            "DPOScriptArguments",
            "SftScriptArguments",
            "DpoScriptArguments",
            "RewardScriptArguments",
        )
    ),
    *gone(
        "trl",
        "DataCollatorForCompletionOnlyLM",
        "Give the data set `prompt` and `completion` columns, or set `assistant_only_loss=True` for conversations",
        entry="completion-only-collator-removed",
    ),
    rewritten(
        "trl.setup_chat_format",
        "Copy a ChatML template with `clone_chat_template`",
        *(
            (
                f"{module}setup_chat_format({given}{style}{resize})",
                f'clone_chat_template($model, $tokenizer, "HuggingFaceTB/SmolLM2-135M-Instruct"{resize})[:2]',
            )
            for given in (
                "$model, $tokenizer",
                "$model, tokenizer=$tokenizer",
                "model=$model, tokenizer=$tokenizer",
                "tokenizer=$tokenizer, model=$model",
            )
            for module in ("", "trl.")
            for style in ("", ', "chatml"', ', format="chatml"')
            for resize in ("", ", resize_to_multiple_of=$multiple")
        ),
        imports=("from trl import clone_chat_template",),
        review=True,
        lost="That template adds a system message of its own, and its model's other special tokens come with it.",
    ),
    *gone("trl", "ConstantLengthDataset", "Pass the plain data set, and set `packing=True` in `SFTConfig`"),
    *gone("trl", "pack_examples", "Use `pack_dataset`, which takes the whole data set"),
    rewritten(
        "trl.get_kbit_device_map",
        "Name this process's GPU yourself",
        ("get_kbit_device_map()", '{"": PartialState().local_process_index} if torch.cuda.is_available() else None'),
        imports=("from accelerate import PartialState", "import torch"),
    ),
    *gone("trl", "LengthSampler", "Draw the length with `random.randrange(low, high)`"),
    *gone(
        "trl",
        "PPOTrainer PPOConfig PPOv2Trainer PPOv2Config AutoModelForCausalLMWithValueHead "
        "AutoModelForSeq2SeqLMWithValueHead",
        "Train with `GRPOTrainer` or `RLOOTrainer`, which need no value head, or pin the release that you wrote for",
    ),
]
