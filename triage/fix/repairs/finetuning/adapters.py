"""How a script makes, trains, saves and loads a peft adapter."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site

_LOADERS = "peft.PeftModel*.from_pretrained|peft.AutoPeft*.from_pretrained"
_WRAPPERS = "peft.get_peft_model|peft.PeftModel*.from_pretrained"
_FROZEN = ("nothing-trainable", "adapter-frozen")
_NO_GRADIENT = "does not require grad|empty parameter list|No inf checks were recorded"


def frozen_adapter(scene: Scene) -> Iterator[Remedy]:
    if not (scene.says(_NO_GRADIENT) or any(scene.warns(name) is not None for name in _FROZEN)):
        return
    title = "The adapter is frozen"
    slots = (site.slot("inference_mode") for site in scene.calls("peft.*Config"))
    edits = [edit for slot in slots if slot and slot.value is True for edit in slot.set_to("False") or ()]
    yield Remedy("fix:frozen-adapter", title, "`inference_mode=True` freezes it.", "Switch that off", edits)
    for site in [site for site in scene.calls(_LOADERS) if "ref" not in site.target][:1]:
        cause = "peft loads an adapter for inference unless it is told otherwise."
        edits = site.with_keyword("is_trainable", "True")
        yield Remedy("fix:frozen-adapter", title, cause, "Load it as trainable", edits)
    for late in scene.calls("peft.prepare_model_for_kbit_training"):
        for wrap in (site for site in late.calls("peft.get_peft_model") if site.precedes(late)):
            base, given = wrap.argument("model", 0), late.argument("model", 0)
            if base and given and given.code == wrap.target and late.target in ("", wrap.target):
                cause = "`prepare_model_for_kbit_training` freezes every parameter, the adapter's too."
                edits = [*base.replaced(late.code.replace(f"({given.code}", f"({base.code}", 1)), *late.deleted()]
                yield Remedy("adapter-frozen", title, cause, "Prepare the model before the adapter is added", edits)


def unwrapped_model(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"has no attribute '(print_trainable_parameters|merge_and_unload|get_nb_trainable_parameters)'")
    call = scene.running(found[1]) if found else None
    if not call:
        return
    name, title = call.receiver.code, "The method is called on the model inside peft's wrapper"
    for site in scene.calls(_WRAPPERS):
        given = site.argument("model", 0)
        if given and given.code == name and site.precedes(call):
            is_dropped = isinstance(site.statement.node, ast.Expr)
            edits = (
                site.replaced(f"{name} = {site.code}") if is_dropped else call.receiver.replaced(site.target or name)
            )
            yield Remedy("fix:peft-wrapper", title, "peft returns the wrapper as a new object.", "Use that", edits)
    for site in (site for site in scene.nodes(ast.Expr) if site.code.startswith(f"{name}.load_adapter(")):
        spelled, imports = call.name_for("peft.PeftModel")
        inside = site.code.partition("(")[2][:-1]
        edits = [*site.replaced(f"{name} = {spelled}.from_pretrained({name}, {inside})"), *imports]
        cause = "`load_adapter` adds the adapter without that wrapper."
        yield Remedy("fix:peft-wrapper", title, cause, "Load it with `PeftModel`", edits)
    loaded = call.receiver.origin()
    is_saved = any(site.precedes(loaded) for site in scene.calls("*.save_model|*.save_pretrained"))
    if is_saved and loaded.callee == "from_pretrained" and loaded.receiver.name.startswith("AutoModelFor"):
        spelled, imports = call.name_for(f"peft.{loaded.receiver.name.replace('Auto', 'AutoPeft')}")
        cause, edits = "transformers loads an adapter without that wrapper.", loaded.receiver.replaced(spelled)
        yield Remedy("fix:peft-wrapper", title, cause, f"Load it with `{spelled}`", [*edits, *imports])
    trainer = scene.trainer
    if trainer and trainer.target and trainer.slot("peft_config") and trainer.precedes(call):
        edits = call.receiver.replaced(f"{trainer.target}.model")
        yield Remedy("fix:peft-wrapper", title, "The trainer wraps the model itself.", "Use the trainer's", edits)


def total_steps(scene: Scene) -> Iterator[Remedy]:
    """Only `update_and_allocate` reads the number, and a script that calls it has to set the real one."""
    if not scene.says("AdaLoRA does not work when .total_step. is None"):
        return
    is_set_later = any(site.code.endswith(".total_step") for site in scene.nodes(ast.Attribute))
    for site in scene.calls("peft.AdaLoraConfig") if is_set_later or not scene.mentions("update_and_allocate") else ():
        phases = filter(None, (site.argument(name) for name in ("tinit", "tfinal")))
        yield Remedy(
            "fix:adalora-steps",
            "`AdaLoraConfig` needs `total_step`",
            "peft now checks at once that the steps outlast `tinit` and `tfinal`.",
            "Give it the least number that does",
            site.with_keyword("total_step", " + ".join([*(phase.operand for phase in phases), "1"])),
            "" if is_set_later else "Ranks are not pruned, as before, since nothing calls `update_and_allocate`.",
        )


def grown_vocabulary(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"size mismatch for \S*(?:embed_tokens|wte|lm_head|shared|word_embeddings)\S*: .*?\[(\d+),")
    call = scene.running("from_pretrained") if found and scene.passes_through("load_adapter") else None
    base = call.argument("model", 0) if call else None
    if found and call and base and isinstance(base.node, ast.Name | ast.Attribute):
        yield Remedy(
            "fix:adapter-vocabulary",
            "The adapter was trained with added tokens",
            f"It holds {found[1]} embeddings, and the base model that it is loaded onto has another number.",
            "Resize the base model first",
            call.before(f"{base.code}.resize_token_embeddings({_size(scene, call, found[1])})"),
        )


def saved_head(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"size mismatch for \S*\.(?:classifier|score)\.\S*: .*?\[(\d+)")
    call = scene.running("from_pretrained") if found and scene.passes_through("load_adapter") else None
    base = call if call and "AutoPeft" in call.function.code else call and call.argument("model", 0)
    if found and base and base.origin().callee == "from_pretrained":
        yield Remedy(
            "head-size-mismatch",
            "The adapter holds a head of another size",
            f"It was trained with {found[1]} classes, and its config does not record that.",
            "Load the base model with as many",
            base.origin().with_keyword("num_labels", found[1]),
        )


def no_base(scene: Scene) -> Iterator[Remedy]:
    call = (
        scene.running("from_pretrained") if scene.says("missing 1 required positional argument: 'model_id'") else None
    )
    tasks: dict[str, tuple[str, ...]] = {
        "CausalLM": ("CausalLM", "LMHeadModel"),
        "Seq2SeqLM": ("ConditionalGeneration", "Seq2SeqLM"),
    }
    tasks |= {name: (name,) for name in ("SequenceClassification", "TokenClassification", "QuestionAnswering")}
    if call and (task := next((name for name, endings in tasks.items() if scene.model_is(*endings)), "")):
        name, imports = call.name_for(f"peft.AutoPeftModelFor{task}")
        title, cause = "The adapter is loaded without its base model", "`PeftModel` takes the model, then the adapter."
        yield Remedy(
            "fix:peft-base", title, cause, f"Load both with `{name}`", [*call.receiver.replaced(name), *imports]
        )


def _size(scene: Scene, call: Site, number: str) -> str:
    """As the script's own resize has it, if that can be said here."""
    tokenizer = scene.tokenizer_at(call)
    resizes = (site.code.partition("(")[2][:-1] for site in scene.calls("*.resize_token_embeddings"))
    return next((given for given in resizes if given == f"len({tokenizer})"), number)


def wrong_forms(scene: Scene) -> Iterator[Remedy]:
    """A dict for the config, and a checkpoint's name for the base model."""
    call = scene.running("get_peft_model") if scene.says("'dict' object has no attribute") else None
    given = call.argument("peft_config", 1) if call else None
    if given and {"r", "lora_alpha"} & {*scene.seen(given).keys}:
        name, imports = given.name_for("peft.LoraConfig")
        edits = [*given.replaced(f"{name}(**{given.code})"), *imports]
        yield Remedy("fix:wrong-form", "The adapter's config is a dict", f"peft takes a `{name}`.", "Make one", edits)
    call = scene.running("from_pretrained") if scene.says("'str' object has no attribute") else None
    base = call.argument("model", 0) if call and call.receiver.name.startswith("PeftModel") else None
    is_name = base and (isinstance(base.constant, str) or scene.seen(base).type == "str")
    if base and is_name and scene.models and scene.models[0].module is base.module:
        title, cause = "The base model is given by its name", "`PeftModel` takes a model that is loaded."
        edits = base.replaced(f"{scene.models[0].function.code}({base.code})")
        yield Remedy("fix:peft-base", title, cause, "Load it as the script does elsewhere", edits)


FOR_FAILURE = (
    frozen_adapter,
    unwrapped_model,
    total_steps,
    grown_vocabulary,
    saved_head,
    no_base,
    wrong_forms,
)
