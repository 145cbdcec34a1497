"""Helpers that trl and huggingface_hub have removed. The user's file gets a short definition instead."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.outdated.removed import defined
from triage.fix.repairs.outdated.substitutes import Substitute
from triage.fix.repairs.scene import Remedy, Scene
from triage.rewrite import statements

_DEFINITIONS = {
    "ConstantLengthDataset": Substitute(
        "joins the rows and cuts them into blocks",
        """
def ConstantLengthDataset(
    tokenizer, dataset, dataset_text_field=None, formatting_func=None, infinite=False, seq_length=1024, **options
):
    end = [tokenizer.eos_token_id] if options.get("append_concat_token", True) else []
    text_of = formatting_func or (lambda row: row[dataset_text_field])

    def pack(batch):
        texts = [text_of(dict(zip(batch, values))) for values in zip(*batch.values())]
        rows = tokenizer(texts, add_special_tokens=options.get("add_special_tokens", True))["input_ids"]
        ids = [id_ for row in rows for id_ in row + end]
        blocks = [ids[start : start + seq_length] for start in range(0, len(ids) - seq_length + 1, seq_length)]
        return {"input_ids": blocks, "labels": blocks}

    return dataset.map(pack, batched=True, remove_columns=list(next(iter(dataset)))).with_format("torch")
""",
        "The blocks are made once. With `infinite`, it is `max_steps` that has the trainer go through them again.",
    ),
    "RewardDataCollatorWithPadding": Substitute(
        "makes today's collator",
        """
def RewardDataCollatorWithPadding(tokenizer, padding=True, max_length=None, pad_to_multiple_of=None):
    from trl.trainer.reward_trainer import DataCollatorForPreference

    return DataCollatorForPreference(tokenizer.pad_token_id, pad_to_multiple_of)
""",
        "A batch is padded to its longest row.",
    ),
    "FDivergenceType": Substitute(
        "has the strings that the config takes",
        """
class FDivergenceType:
    REVERSE_KL, JS_DIVERGENCE, ALPHA_DIVERGENCE = "reverse_kl", "js_divergence", "alpha_divergence"
""",
    ),
    "PeftSavingCallback": Substitute(
        "does nothing, since a checkpoint now holds only the adapter",
        """
def PeftSavingCallback():
    from transformers import TrainerCallback

    return TrainerCallback()
""",
    ),
    "SIMPLE_CHAT_TEMPLATE": Substitute(
        "puts the role before each turn",
        r"""
SIMPLE_CHAT_TEMPLATE = (
    "{% for turn in messages %}{{ turn.role | capitalize }}: {{ turn.content }}\n\n{% endfor %}"
    "{% if add_generation_prompt %}Assistant:{% endif %}"
)
""",
    ),
    "cached_download": Substitute(
        "downloads a file of the Hub by its address",
        """
def cached_download(url, cache_dir=None, use_auth_token=None, **options):
    from urllib.parse import unquote, urlparse

    from huggingface_hub import hf_hub_download

    repo, _, rest = urlparse(url).path.strip("/").partition("/resolve/")
    revision, _, name = map(unquote, rest.partition("/"))
    kind = next((kind for kind in ("dataset", "space") if repo.startswith(f"{kind}s/")), None)
    repo = repo.partition("/")[2] if kind else repo
    return hf_hub_download(repo, name, repo_type=kind, revision=revision, cache_dir=cache_dir, token=use_auth_token)
""",
        "An address outside the Hub no longer works.",
    ),
    "LengthSampler": Substitute(
        "draws a length",
        """
def LengthSampler(min_value, max_value):
    import numpy

    return lambda: int(numpy.random.randint(min_value, max_value))
""",
    ),
    "Repository": Substitute(
        "downloads and uploads the folder",
        """
class Repository:
    def __init__(self, local_dir, clone_from=None, repo_type=None, token=None, **options):
        import pathlib

        import huggingface_hub

        self.local_dir, self.api = local_dir, huggingface_hub.HfApi(token=token or options.get("use_auth_token"))
        self.repo = {"repo_id": "/".join(str(clone_from).split("/")[-2:]), "repo_type": repo_type}
        pathlib.Path(local_dir).mkdir(parents=True, exist_ok=True)
        if clone_from and self.api.repo_exists(**self.repo):
            self.git_pull()

    def git_pull(self, **options):
        self.api.snapshot_download(**self.repo, local_dir=self.local_dir)

    def push_to_hub(self, commit_message="commit files to HF hub", **options):
        return self.api.upload_folder(**self.repo, folder_path=self.local_dir, commit_message=commit_message)
""",
        "The folder is not a git clone, and a push waits until it is done.",
    ),
}


def removed_helper(scene: Scene) -> Iterator[Remedy]:
    if not (scene.stack and scene.says("ImportError|ModuleNotFoundError") and scene.says("trl|huggingface_hub")):
        return
    here = scene.stack[0]
    for alias in here.within(ast.alias):
        name = alias.code
        if name in _DEFINITIONS and scene.says(f"'{name}'|No module named") and isinstance(alias.node, ast.alias):
            definition = _DEFINITIONS[name]
            edits = [statements.without_alias(here.module, alias.node), *defined(here, definition.code)]
            if name == "ConstantLengthDataset" and scene.arguments and scene.arguments.callee == "SFTConfig":
                is_set = scene.arguments.slot("dataset_kwargs")  # Or the trainer would pack and cut the blocks again.
                edits += [] if is_set else set_argument(scene, "dataset_kwargs", {"skip_prepare_dataset": True})
            yield Remedy(
                "fix:removed-helper",
                f"`{name}` has been removed",
                "The installed release has nothing that takes the same arguments.",
                f"Define a `{name}` of your own, which {definition.does}",
                edits,
                definition.side_effect,
            )


FOR_FAILURE = (removed_helper,)
