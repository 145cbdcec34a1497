"""What became of transformers' modules, classes, functions and attributes."""

from dataclasses import replace

from triage.releases.migrations.model import Migration, gone, replaced, rewritten
from triage.rewrite import Keyword, Name

_V5 = "transformers 5.0"
_ADAMW = "transformers.AdamW|transformers.optimization.AdamW"
CACHE = "transformers.DynamicCache"
_TOKENIZER = "transformers.PreTrainedTokenizerBase"


def _called(method: str) -> Migration:
    row = rewritten(f"{_TOKENIZER}.{method}", "Call the tokenizer itself", (f"$x.{method}(...)", "$x(...)"))
    lost = "A list of strings is read as a batch. For one text split into words, add `is_split_into_words=True`."
    return replace(row, lost=lost if method == "encode_plus" else "", entry="encode-plus-removed", since=_V5)


def _read(name: str, advice: str, new: str, lost: str = "") -> Migration:
    """A removed option that a script reads back."""
    row = rewritten(f"transformers.TrainingArguments.{name}", advice, (f"$x.{name}", new), review=bool(lost))
    return replace(row, lost=lost)


ROWS = [
    Migration(
        "",
        "transformers.AdamW",
        "Use PyTorch's `AdamW`, with the old defaults",
        (
            Name(old="transformers.AdamW", new="torch.optim.AdamW", applicability="safe"),
            Keyword(call=_ADAMW, name="eps", value="1e-6", position=3, if_absent=True, applicability="safe"),
            Keyword(call=_ADAMW, name="weight_decay", value="0.0", position=4, if_absent=True, applicability="safe"),
            Keyword(call=_ADAMW, name="no_deprecation_warning", remove=True, applicability="safe"),
            Keyword(call=_ADAMW, name="correct_bias", remove=True, if_value="True", applicability="safe"),
            Keyword(call=_ADAMW, name="correct_bias", remove=True),
        ),
        "It has no `correct_bias`: bias is always corrected.",
        entry="adamw-removed",
    ),
    replaced("transformers.deepspeed", "transformers.integrations.deepspeed"),
    replaced("transformers.generation_utils", "transformers.generation.utils"),
    replaced("transformers.generation_logits_process", "transformers.generation.logits_process"),
    replaced("transformers.generation_stopping_criteria", "transformers.generation.stopping_criteria"),
    replaced(
        "transformers.AutoModelForVision2Seq", "transformers.AutoModelForImageTextToText", entry="vision2seq-removed"
    ),
    replaced(
        "transformers.AutoModelWithLMHead",
        "transformers.AutoModelForCausalLM",
        review=True,
        lost="For BERT and its kind use `AutoModelForMaskedLM`, and for T5 or BART `AutoModelForSeq2SeqLM`.",
    ),
    replaced("transformers.is_torch_tpu_available", "transformers.is_torch_xla_available"),
    replaced("transformers.LogitsWarper", "transformers.LogitsProcessor"),
    replaced("transformers.MistralCommonTokenizer", "transformers.MistralCommonBackend"),
    replaced("transformers.SpecialTokensMixin", _TOKENIZER, review=True, lost="That class has much more in it."),
    replaced("transformers.send_example_telemetry", "", lost="It only reported the example's name to Hugging Face."),
    replaced("transformers.bytes_to_unicode", "transformers.convert_slow_tokenizer.bytes_to_unicode"),
    rewritten("transformers.is_safetensors_available", "Take it as true", ("is_safetensors_available()", "True")),
    rewritten("transformers.is_tf_available", "Take it as false", ("is_tf_available()", "False")),
    rewritten("transformers.is_flax_available", "Take it as false", ("is_flax_available()", "False")),
    *(
        replaced(f"{_TOKENIZER}._{name}_token", f"{_TOKENIZER}.{name}_token", since="transformers 4.47")
        for name in ("pad", "eos", "bos", "unk")
    ),
    replaced("transformers.is_offline_mode", "huggingface_hub.is_offline_mode"),
    replaced("transformers.TRANSFORMERS_CACHE", "huggingface_hub.constants.HF_HUB_CACHE"),
    replaced("transformers.HfDeepSpeedConfig", "transformers.integrations.HfDeepSpeedConfig"),
    *(
        replaced(
            f"transformers.{name}", "transformers.StaticCache", review=True, lost="It takes `config` and a length."
        )
        for name in ("HybridCache", "HybridChunkedCache", "SlidingWindowCache")
    ),
    replaced(
        "transformers.Trainer.tokenizer", "transformers.Trainer.processing_class", entry="trainer-tokenizer-renamed"
    ),
    *(
        replaced(f"transformers.TrainingArguments.{old}", f"transformers.TrainingArguments.{new}")
        for old, new in (
            ("evaluation_strategy", "eval_strategy"),
            ("no_cuda", "use_cpu"),
            ("push_to_hub_token", "hub_token"),
            ("push_to_hub_model_id", "hub_model_id"),
        )
    ),
    _read("group_by_length", "Read `train_sampling_strategy`", '$x.train_sampling_strategy == "group_by_length"'),
    _read("warmup_ratio", "Read `warmup_steps`", "$x.warmup_steps", "From 1 up it is a number of steps, not a ratio."),
    _read("save_safetensors", "Take it as true", "True", "Weights are always saved as safetensors."),
    _read(
        "overwrite_output_dir",
        "Start afresh unless `resume_from_checkpoint` is given",
        "$x.resume_from_checkpoint is None",
        "The script no longer resumes by itself, and it writes into a folder that is not empty.",
    ),
    *(
        rewritten(f"{CACHE}.{name}", advice, (f"$x.{name}{rest}", new), entry="cache-api-removed")
        for name, rest, new, advice in (
            ("seen_tokens", "", "$x.get_seq_length()", "Call `get_seq_length()`"),
            ("get_max_length", "()", "None", "Take it as `None`: a dynamic cache has no limit"),
            ("key_cache", "[$layer]", "$x.layers[$layer].keys", "Read the tensors from `layers`"),
            ("value_cache", "[$layer]", "$x.layers[$layer].values", "Read the tensors from `layers`"),
            (
                "to_legacy_cache",
                "()",
                "tuple((layer.keys, layer.values) for layer in $x.layers)",
                "Go through `layers`",
            ),
        )
    ),
    rewritten(
        f"{CACHE}.get_usable_length",
        "Call `get_seq_length()`",
        ("$x.get_usable_length($new)", "$x.get_seq_length()"),
        ("$x.get_usable_length($new, $layer)", "$x.get_seq_length($layer)"),
        entry="cache-api-removed",
    ),
    rewritten(
        f"{CACHE}.from_legacy_cache",
        "Call the constructor",
        ("$x.from_legacy_cache(...)", "$x(...)"),
        entry="cache-api-removed",
    ),
    _called("encode_plus"),
    _called("batch_encode_plus"),
    replace(
        rewritten(
            f"{_TOKENIZER}.as_target_tokenizer",
            "Pass the targets as `text_target`",
            ("with $x.as_target_tokenizer():\n    $y = $x($text, ...)", "$y = $x(text_target=$text, ...)"),
        ),
        since=_V5,
    ),
    *gone(_TOKENIZER, "prepare_seq2seq_batch", "Call the tokenizer with `text_target`", since=_V5),
    *gone(_TOKENIZER, "sanitize_special_tokens", "Delete the call, which did nothing", since=_V5),
    *(
        replaced(f"{_TOKENIZER}.additional_special_{end}", f"{_TOKENIZER}.extra_special_{end}", since=_V5)
        for end in ("tokens", "tokens_ids")
    ),
    *gone(
        "transformers",
        "TextDataset LineByLineTextDataset LineByLineWithRefDataset LineByLineWithSOPTextDataset "
        "TextDatasetForNextSentencePrediction",
        'Load the file with `datasets.load_dataset("text", data_files=path)` and tokenize it with `map`',
    ),
    *gone(
        "transformers",
        "GlueDataset GlueDataTrainingArguments glue_compute_metrics glue_convert_examples_to_features "
        "glue_output_modes glue_processors glue_tasks_num_labels SquadDataset SquadDataTrainingArguments SquadExample "
        "SquadFeatures SquadV1Processor SquadV2Processor squad_convert_examples_to_features xnli_compute_metrics "
        "xnli_output_modes xnli_processors xnli_tasks_num_labels DataProcessor InputExample InputFeatures "
        "SingleSentenceClassificationProcessor",
        "Load the data with `datasets` and the metric with `evaluate`",
    ),
    *gone(
        "transformers", "DataCollatorForWholeWordMask", "Use `DataCollatorForLanguageModeling(whole_word_mask=True)`"
    ),
    *gone(
        "transformers",
        "SummarizationPipeline TranslationPipeline Text2TextGenerationPipeline",
        "Load the model with `AutoModelForSeq2SeqLM` and call `generate`",
        entry="seq2seq-pipelines-removed",
    ),
    *gone("transformers", "QuestionAnsweringPipeline", "Load the model with `AutoModelForQuestionAnswering`"),
    *gone("transformers", "ImageToTextPipeline VisualQuestionAnsweringPipeline", "Use `ImageTextToTextPipeline`"),
    *gone("transformers", "Conversation ConversationalPipeline", "Give a list of messages to `TextGenerationPipeline`"),
    *gone("transformers", "top_k_top_p_filtering", "Apply `TopKLogitsWarper` and then `TopPLogitsWarper`"),
    *gone("transformers", "cached_path", "Download the file with `huggingface_hub.hf_hub_download`"),
    *gone("transformers", "ModelCard", "Use `huggingface_hub.ModelCard`, which has other methods"),
    *gone("transformers", "OffloadedCache OffloadedStaticCache", "Pass `offloading=True` to the ordinary cache"),
    *gone("transformers", "HQQQuantizedCache QuantoQuantizedCache", "Use `QuantizedCache` with a `backend`"),
    *gone(
        "transformers",
        "BeamScorer BeamSearchScorer ConstrainedBeamSearchScorer Constraint ConstraintListState DisjunctiveConstraint "
        "PhrasalConstraint HammingDiversityLogitsProcessor SinkCache",
        "This way of decoding moved to the Hub: load it with `generate(custom_generate=...)`",
    ),
    *gone(
        "transformers",
        "Agent CodeAgent ReactAgent ReactCodeAgent ReactJsonAgent HfAgent HfApiEngine Tool load_tool tool",
        "Agents moved to the `smolagents` package",
    ),
]

TENSORFLOW = Migration("", "", "TensorFlow and Flax support is gone: use the PyTorch class, or `transformers<5`")
TENSORFLOW_NAMES = (
    "transformers.TF[A-Z]*|transformers.Flax*|transformers.is_tf_available|transformers.is_flax_available|"
    "transformers.create_optimizer|transformers.AdamWeightDecay|transformers.WarmUp|transformers.keras_callbacks|"
    "transformers.KerasMetricCallback|transformers.PushToHubCallback|transformers.*tf2*"
)
