"""A model that is loaded or adapted in a way that does not suit it."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted
from triage.rewrite.slots import literal

# The names that architectures give to the layers of one role.
_ROLES = (
    ("q_proj", "query", "q_lin", "q", "query_proj", "wq"),
    ("k_proj", "key", "k_lin", "k", "key_proj", "wk"),
    ("v_proj", "value", "v_lin", "v", "value_proj", "wv"),
    ("o_proj", "out_proj", "out_lin", "o", "c_proj", "dense"),
    ("gate_proj", "wi_0", "gate_up_proj"),
    ("up_proj", "c_fc", "fc1", "fc_in", "lin1", "dense_h_to_4h", "wi", "wi_1", "gate_up_proj"),
    ("down_proj", "fc2", "fc_out", "lin2", "dense_4h_to_h", "wo", "c_proj"),
)
_LANGUAGE_MODELS = ("AutoModelForCausalLM", "AutoModelForSeq2SeqLM", "AutoModelForMaskedLM")
_SEQ2SEQ = "T5|Bart|Marian|Pegasus|M2M"
_MASKED = "Bert|berta|Albert|Electra|MPNet"
_TASKS = (
    ("SequenceClassification", "SEQ_CLS"),
    ("TokenClassification", "TOKEN_CLS"),
    ("QuestionAnswering", "QUESTION_ANS"),
    ("ConditionalGeneration MTModel Seq2SeqLM", "SEQ_2_SEQ_LM"),
    ("CausalLM LMHeadModel", "CAUSAL_LM"),
)
_GENERATION = (
    "(max|min)_(length|new_tokens)|num_beams|early_stopping|(length|repetition)_penalty|no_repeat_ngram_size|"
    "do_sample|temperature|top_[kp]|(begin_)?suppress_tokens|forced_[be]os_token_id|num_return_sequences"
)
_UNSUPPORTED = r"(?s:Target module \w+\(.* is not supported)"
_BLOCKS = {"attn|attention": ["q_proj", "k_proj", "v_proj", "o_proj"], "mlp|ffn": ["gate_proj", "up_proj", "down_proj"]}
_FUSED = ("c_attn", "query_key_value", "qkv_proj", "Wqkv", "W_pack", "qkv")


def target_modules(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(
        r"Target modules? .* not found|specify `target_modules`|No modules were targeted|" + _UNSUPPORTED
    ):
        return
    present, configs = scene.model.get("linear", []), scene.calls("peft.*Config")
    joined = scene.says(r"Target modules? '?(\w+(?:(,| |, )\w+)+?)'? not found")
    if joined and {*re.findall(r"\w+", joined[1])} <= {*present}:
        strings = filter(None, (site.argument("target_modules") for site in configs))
        split = f".split({f'{joined[2]!r}' if joined[2].strip() else ''})".replace("'", '"')
        title, cause = "The target modules are one string", "peft takes a string for a regular expression."
        edits = [edit for site in strings if site.constant is None for edit in site.followed_by(split)]
        yield Remedy("lora-target-modules", title, cause, "Split it into names", edits)
    slots = [slot for site in configs if (slot := site.slot("target_modules"))]
    found = scene.says(r"Target modules? (\{[^}]*\})")
    written = [site.origin().code for config in configs if (site := config.argument("target_modules"))]
    values = [*map(literal, written), *(slot.value for slot in slots), literal(found[1]) if found else None]
    values = [re.findall(r"\w+", value) if isinstance(value, str) else value for value in values]
    wanted = next((list(value) for value in values if isinstance(value, list | tuple | set)), [])
    blocks = (
        (old, layers) for old in wanted for name, layers in _BLOCKS.items() if re.fullmatch(f"(self_)?({name})", old)
    )
    wanted += [layer for _, layers in blocks for layer in layers]
    names = list(dict.fromkeys(name for old in wanted or ["q_proj", "v_proj"] for name in _same_role(old, present)))
    edits = []
    for site in configs:
        given, code = site.argument("target_modules"), site.literal(names or "all-linear")
        is_named = given and isinstance(literal(given.origin().code), list | tuple | str)
        edits += given.origin().replaced(code) if given and is_named else site.with_keyword("target_modules", code)
        if inner := site.argument("feedforward_modules"):
            roles = {name for role in _ROLES[4:] for name in role}
            edits += inner.origin().replaced(site.literal([name for name in names if name in roles]))
    is_fused = any(name in _FUSED for name in names)
    yield Remedy(
        "lora-target-modules",
        "The LoRA target modules are those of another architecture",
        f"The linear layers of this model are {', '.join(map(quoted, present))}.",
        f"Adapt {', '.join(map(quoted, names)) or 'every linear layer'}",
        edits,
        "Query, key and value are one layer in this model, so all three are adapted." if is_fused else "",
    )


def _same_role(old: str, present: list[str]) -> list[str]:
    roles = _ROLES[:3] if old in _FUSED else [role for role in _ROLES if old in role]
    found = [next((name for name in role if name in present), "") for role in roles]
    is_attention = any(role in _ROLES[:3] for role in roles)
    return list(filter(None, found)) or [name for name in _FUSED if name in present and is_attention]


def head_size(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("from_pretrained")
    if call and call.slot("num_labels") and scene.says(r"ignore_mismatched_sizes|size mismatch for (classifier|score)"):
        yield Remedy(
            "head-size-mismatch",
            "The checkpoint's head has another number of classes",
            "Its weights can't be loaded into a head of the size that `num_labels` asks for.",
            "Start from a new head",
            call.with_keyword("ignore_mismatched_sizes", "True"),
            "The head starts from random weights, so the model is of no use until it has been trained.",
        )


def frozen_inputs(scene: Scene) -> Iterator[Remedy]:
    if scene.says("does not require grad and does not have a grad_fn") and scene.mentions("gradient_checkpointing"):
        yield Remedy(
            "checkpointing-frozen-inputs",
            "Gradient checkpointing has cut the adapter off from the loss",
            "A checkpointed layer records gradients only if its input needs them, and frozen embeddings do not.",
            "Have the embeddings' output require gradients",
            [
                e
                for site in scene.models
                if site.target
                for e in site.after(f"{site.target}.enable_input_require_grads()")
            ],
        )


def wrong_class(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"configuration class <class '[\w.]+\.(\w+)Config'> for this kind of AutoModel: (\w+)")
    call = scene.running("from_pretrained")
    if found and call and found[2] in _LANGUAGE_MODELS:
        name = _LANGUAGE_MODELS[1 if re.search(_SEQ2SEQ, found[1]) else 2 if re.search(_MASKED, found[1]) else 0]
        title = "The model is loaded with the wrong class"
        cause = f"There is no `{found[2]}` for a {quoted(found[1])} checkpoint."
        spelled, imports = call.name_for(f"transformers.{name}")
        edits = call.receiver.replaced(spelled)
        yield Remedy("wrong-auto-class", title, cause, f"Use `{name}`", edits and [*edits, *imports])


def task_type(scene: Scene) -> Iterator[Remedy]:
    """peft wraps the model for the task that it is told, whatever the model is."""
    wanted = next((task for ending, task in _TASKS if scene.model_is(*ending.split())), "")
    is_in_peft = scene.failure and any(frame.package == "peft" for frame in scene.failure.frames)
    is_named = scene.says(r"prepare_inputs_for_generation|_prepare_encoder_decoder|decoder_input_ids|Invalid task type")
    if not (is_named or (is_in_peft and scene.passes_through("forward") and len(scene.models) == 1)):
        return
    for site in scene.calls("peft.*Config"):
        given = site.argument("task_type")
        if wanted and given and wanted not in given.origin().code:
            code = f"{given.code.rpartition('.')[0]}.{wanted}" if "TaskType." in given.code else site.literal(wanted)
            cause = "peft chooses how to call the model by `task_type`, whatever the model's class is."
            yield Remedy(
                "fix:task-type",
                "The adapter is set up for another task",
                cause,
                f"Use `{wanted}`",
                given.replaced(code),
            )


def checkpoint_dtype(scene: Scene) -> Iterator[Remedy]:
    """transformers 5 loads a model in its checkpoint's dtype, where 4 loaded it in float32."""
    if not scene.says(
        r"unsupported ScalarType BFloat16|(same dtype|expected (scalar type|m1 and m2)).*(BFloat16|Half)"
    ):
        return
    site = scene.failing_expression
    if site and site.callee == "numpy":
        title, cause = "NumPy has no bfloat16", "The model's outputs have the dtype of its weights."
        edits = site.receiver.replaced(f"{site.receiver.code}.float()")
        yield Remedy("bfloat16-to-numpy", title, cause, "Convert to float32 first", edits)
    unset = [model for model in scene.models if not model.slot("dtype") and not model.slot("torch_dtype")]
    yield Remedy(
        "dtype-mismatch",
        "The model is loaded in 16 bits, and the code around it expects float32",
        "Since transformers 5 a model has its checkpoint's dtype unless another is given.",
        "Load it in float32, as before",
        [edit for model in unset for edit in model.with_keyword("dtype", model.literal("float32"))],
        "The weights take twice the memory.",
    )


def generation_settings(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"generation parameters (are|have been) set in the model config|modified the pretrained model"):
        return
    edits = []
    for site in scene.nodes(ast.Attribute):
        if found := re.fullmatch(rf"([\w.]+)\.config\.({_GENERATION})", site.code):
            edits += site.replaced(f"{found[1]}.generation_config.{found[2]}")
    title, cause = (
        "Generation settings are in the model's config",
        "transformers 5 takes them only from `generation_config`.",
    )
    yield Remedy("fix:generation-config", title, cause, "Set them on `generation_config`", edits)


FOR_FAILURE = (target_modules, head_size, frozen_inputs, wrong_class, task_type, checkpoint_dtype, generation_settings)
