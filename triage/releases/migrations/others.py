"""What became of the names and keywords of peft, datasets, accelerate, huggingface-hub and torch."""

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

_DATASETS = "datasets.load_dataset|datasets.load_dataset_builder"
_LOADER = "accelerate.DataLoaderConfiguration"

ROWS = [
    replaced(
        "peft.prepare_model_for_int8_training", "peft.prepare_model_for_kbit_training", entry="peft-int8-helper-removed"
    ),
    *unless_default("peft.LoraConfig", "merge_weights", "False", "Call `merge_and_unload()` to merge the adapter."),
    *unless_default("peft.LoraConfig", "enable_lora", "None", "The whole of a fused layer is adapted."),
    *dropped(
        "peft.prepare_model_for_kbit_training",
        "output_embedding_layer_name layer_norm_names",
        "Every 16-bit parameter is cast to float32, whatever its name.",
    ),
    *gone("peft", "BoneConfig BoneModel", "Use `MissConfig`, its successor"),
    replaced(
        "datasets.load_metric",
        "evaluate.load",
        lost="A few results change shape: ROUGE gives plain numbers, so drop `.mid.fmeasure`.",
        entry="load-metric-removed",
        review_if="fmeasure",
        needs="evaluate",
    ),
    replaced("datasets.list_metrics", "evaluate.list_evaluation_modules", needs="evaluate"),
    replaced("datasets.Metric", "evaluate.Metric", needs="evaluate"),
    replaced("datasets.list_datasets", "huggingface_hub.list_datasets", True, lost="It yields objects, not names."),
    rewritten(
        "datasets.set_caching_enabled",
        "Call `enable_caching()` or `disable_caching()`",
        ("set_caching_enabled(False)", "disable_caching()"),
        ("set_caching_enabled(True)", "enable_caching()"),
        imports=("from datasets import disable_caching", "from datasets import enable_caching"),
    ),
    rewritten(
        "datasets.set_progress_bar_enabled",
        "Call `enable_progress_bar()` or `disable_progress_bar()`",
        ("set_progress_bar_enabled(False)", "disable_progress_bar()"),
        ("set_progress_bar_enabled(True)", "enable_progress_bar()"),
        imports=("from datasets import disable_progress_bar", "from datasets import enable_progress_bar"),
    ),
    replaced("datasets.GenerateMode", "datasets.DownloadMode"),
    renamed(_DATASETS, "script_version", "revision", since="datasets 2.0"),
    renamed(_DATASETS, "use_auth_token", "token", entry="use-auth-token-removed", since="datasets 3.0"),
    renamed(
        _DATASETS,
        "ignore_verifications",
        "verification_mode",
        '"no_checks" if $value else "all_checks"',
        since="datasets 3.0",
    ),
    *unless_default(_DATASETS, "task", "None", "Columns are not renamed for the task.", since="datasets 3.0"),
    *dropped(
        _DATASETS,
        "trust_remote_code",
        "Loading scripts no longer run, so a data set that has only a script needs a Parquet copy.",
        review=True,
        if_value="True",
        ignored=True,
        entry="dataset-scripts-removed",
        since="datasets 4.0",
    ),
    renamed("accelerate.Accelerator", "fp16", "mixed_precision", '"fp16" if $value else "no"'),
    renamed("accelerate.Accelerator", "logging_dir", "project_dir"),
    *(
        moved("accelerate.Accelerator", name, "dataloader_config", _LOADER)
        for name in ("dispatch_batches", "even_batches", "use_seedable_sampler")
    ),
    renamed("accelerate.notebook_launcher", "use_fp16", "mixed_precision", '"fp16" if $value else "no"'),
    rewritten(
        "accelerate.Accelerator.use_fp16", "Read `mixed_precision`", ("$x.use_fp16", '$x.mixed_precision != "no"')
    ),
    replaced("accelerate.is_tpu_available", "accelerate.utils.is_torch_xla_available"),
    replaced("accelerate.DistributedType.TPU", "accelerate.DistributedType.XLA"),
    renamed("huggingface_hub.*", "use_auth_token", "token", entry="use-auth-token-removed"),
    renamed("huggingface_hub.*", "allow_regex", "allow_patterns"),
    renamed("huggingface_hub.*", "ignore_regex", "ignore_patterns"),
    *dropped("huggingface_hub.*", "resume_download", "Downloads always resume."),
    *dropped("huggingface_hub.*", "local_dir_use_symlinks", "`local_dir` always gets real files."),
    *dropped("huggingface_hub.*login", "write_permission", "The token's own permissions decide."),
    renamed("huggingface_hub.*login", "new_session", "skip_if_logged_in", "False if $value else True"),
    rewritten(
        "huggingface_hub.HfFolder",
        "Use `get_token()` and `login(token)`",
        ("HfFolder.get_token()", "get_token()"),
        ("HfFolder().get_token()", "get_token()"),
        *((f"{owner}.save_token(...)", "login(...)") for owner in ("HfFolder", "HfFolder()")),
        imports=("from huggingface_hub import get_token", "from huggingface_hub import login"),
    ),
    *gone("huggingface_hub", "Repository", "Use `create_repo`, `upload_folder` and `snapshot_download`"),
    *gone(
        "huggingface_hub",
        "cached_download",
        "Use `hf_hub_download(repo_id, filename)`",
        entry="hub-cached-download-removed",
    ),
    *gone("huggingface_hub", "InferenceApi", "Use `InferenceClient`"),
    *gone("huggingface_hub", "ModelFilter DatasetFilter", "Pass the same keywords to `list_models` or `list_datasets`"),
    *dropped(
        "torch.*LR|torch.*ReduceLROnPlateau|torch.*WarmRestarts", "verbose", "Print `get_last_lr()` to see the rate."
    ),
    replaced("torch._six.inf", "math.inf"),
    replaced("torch._six.nan", "math.nan"),
    replaced("torch._six.container_abcs", "collections.abc"),
    replaced("torch._six.string_classes", "builtins.str"),
    replaced("torch._six.int_classes", "builtins.int"),
    Migration("", "torch._six", "Use `math.inf`, `str` and `collections.abc` for what it held"),
]
