"""What became of transformers' modules, classes and functions."""

import re

from triage.releases.migrations.members import TOKENIZER
from triage.releases.migrations.model import Migration, gone, replaced, rewritten
from triage.rewrite import Keyword, Name

_ADAMW = "transformers.AdamW|transformers.optimization.AdamW"
_TPU = "transformers.is_torch_tpu_available"
_CACHE_FOLDERS = "TRANSFORMERS_CACHE PYTORCH_TRANSFORMERS_CACHE PYTORCH_PRETRAINED_BERT_CACHE default_cache_path"
_SEEING = (
    "Beit CLIP ChineseCLIP ConditionalDetr ConvNext DPT DeformableDetr DeiT Detr Donut Flava GLPN ImageGPT LayoutLMv2 "
    "LayoutLMv3 Levit MaskFormer MobileNetV1 MobileNetV2 MobileViT OwlViT Perceiver PoolFormer Segformer ViT VideoMAE "
    "Vilt Yolos"
)
_SCHEDULES = {
    "WarmupLinearSchedule": "linear",
    "WarmupConstantSchedule": "constant",
    "WarmupCosineSchedule": "cosine",
    "WarmupCosineWithHardRestartsSchedule": "cosine_with_hard_restarts",
}
_OUTPUTS = {
    "GreedySearch": "Generate",
    "Sample": "Generate",
    "BeamSearch": "GenerateBeam",
    "BeamSample": "GenerateBeam",
}
_FLAT = re.compile(
    r"transformers\.(?:modeling|tokenization|configuration)_((?:distil|al|camem|flau)?bert|(?:xlm_)?roberta|"
    r"gpt2|openai|t5|m?bart|xlnet|xlm|electra|longformer|marian|pegasus|auto|encoder_decoder)"
)


def in_model_folder(name: str) -> Migration | None:
    """Before 4.0, each model's modules lay at the top of the package."""
    found = _FLAT.fullmatch(name)
    return replaced(name, name.replace(".", f".models.{found[1]}.", 1)) if found else None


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
        variants=(
            ("gpt|llama|pythia|bloom", "transformers.AutoModelForCausalLM"),
            (r"t5|bart|marian|opus-mt|pegasus", "transformers.AutoModelForSeq2SeqLM"),
            (r"bert|electra|mlm=True|fill-mask", "transformers.AutoModelForMaskedLM"),
        ),
    ),
    Migration(
        "",
        _TPU,
        "Use `transformers.is_torch_xla_available`",
        (
            Name(
                old="transformers.is_torch_tpu_available",
                new="transformers.is_torch_xla_available",
                applicability="safe",
            ),
            Keyword(call="*.is_torch_tpu_available", name="check_device", rename="check_is_tpu", applicability="safe"),
        ),
    ),
    *(
        replaced(f"transformers.{name}FeatureExtractor", f"transformers.{name}ImageProcessor")
        for name in _SEEING.split()
    ),
    *(
        replaced(f"transformers.{old}", f"transformers.get_{new}_schedule_with_warmup")
        for old, new in _SCHEDULES.items()
    ),
    *(
        replaced(f"transformers.{old}{kind}Output", f"transformers.generation.{new}{kind}Output")
        for old, new in _OUTPUTS.items()
        for kind in ("DecoderOnly", "EncoderDecoder")
    ),
    replaced(
        "transformers.DataCollatorForNextSentencePrediction",
        "transformers.DataCollatorForLanguageModeling",
        review=True,
        lost="The rows must bring their own `next_sentence_label`.",
    ),
    replaced("transformers.ALL_LAYERNORM_LAYERS", "transformers.pytorch_utils.ALL_LAYERNORM_LAYERS"),
    replaced("transformers.MT5Tokenizer", "transformers.T5Tokenizer"),
    replaced("transformers.MT5TokenizerFast", "transformers.T5Tokenizer"),
    replaced("transformers.Wav2Vec2Tokenizer", "transformers.Wav2Vec2Processor", True, lost="It also encodes `text`."),
    replaced("transformers.EvaluationStrategy", "transformers.IntervalStrategy"),
    replaced("transformers.BertLayerNorm", "torch.nn.LayerNorm"),
    replaced("transformers.cached_property", "functools.cached_property"),
    replaced(
        "transformers.add_start_docstrings_to_callable", "transformers.utils.add_start_docstrings_to_model_forward"
    ),
    replaced("transformers.is_torch_bf16_available", "transformers.utils.is_torch_bf16_gpu_available"),
    replaced("transformers.SequenceSummary", "transformers.models.gpt2.modeling_gpt2.GPT2SequenceSummary"),
    replaced("transformers.MODEL_FOR_VISION_2_SEQ_MAPPING", "transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING"),
    replaced(
        "transformers.MODEL_WITH_LM_HEAD_MAPPING",
        "transformers.MODEL_FOR_CAUSAL_LM_MAPPING",
        review=True,
        lost="Masked and sequence-to-sequence models have mappings of their own.",
    ),
    rewritten("transformers.is_torch_sdpa_available", "Take it as true", ("is_torch_sdpa_available()", "True")),
    rewritten("transformers.is_fairscale_available", "Take it as false", ("is_fairscale_available()", "False")),
    rewritten("transformers.get_parameter_device", "Read `device`", ("get_parameter_device($x)", "$x.device")),
    rewritten("transformers.get_parameter_dtype", "Read `dtype`", ("get_parameter_dtype($x)", "$x.dtype")),
    rewritten("transformers.is_ipex_available", "Take it as false", ("is_ipex_available()", "False")),
    replaced("transformers.LogitsWarper", "transformers.LogitsProcessor"),
    replaced("transformers.MistralCommonTokenizer", "transformers.MistralCommonBackend"),
    replaced("transformers.SpecialTokensMixin", TOKENIZER, review=True, lost="That class has much more in it."),
    replaced("transformers.send_example_telemetry", "", lost="It only reported the example's name to Hugging Face."),
    replaced("transformers.bytes_to_unicode", "transformers.convert_slow_tokenizer.bytes_to_unicode"),
    rewritten("transformers.is_safetensors_available", "Take it as true", ("is_safetensors_available()", "True")),
    rewritten("transformers.is_tf_available", "Take it as false", ("is_tf_available()", "False")),
    rewritten("transformers.is_flax_available", "Take it as false", ("is_flax_available()", "False")),
    replaced("transformers.is_offline_mode", "huggingface_hub.is_offline_mode"),
    *(
        replaced(f"transformers.{name}", "huggingface_hub.constants.HF_HUB_CACHE")
        for name in (
            "TRANSFORMERS_CACHE",
            "PYTORCH_TRANSFORMERS_CACHE",
            "PYTORCH_PRETRAINED_BERT_CACHE",
            "default_cache_path",
        )
    ),
    replaced("transformers.HfDeepSpeedConfig", "transformers.integrations.HfDeepSpeedConfig"),
    *(
        replaced(
            f"transformers.{name}", "transformers.StaticCache", review=True, lost="It takes `config` and a length."
        )
        for name in ("HybridCache", "HybridChunkedCache", "SlidingWindowCache")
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
