"""What trl's trainers now expect of the model and of their options."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.finetuning.trl_data import class_of
from triage.fix.repairs.scene import Remedy, Scene
from triage.rewrite.slots import literal, without_item
from triage.rewrite.tidying import tidied

_OF_THE_TRAINER = ("peft_config", "formatting_func", "data_collator", "compute_metrics", "callbacks", "reward_funcs")


def models(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer
    if (
        trainer
        and scene.says("`PeftModel` instance together with a `peft_config`")
        and (slot := trainer.slot("peft_config"))
    ):
        cause = "The model has the adapter already, from `get_peft_model`, and trl no longer ignores the second config."
        yield Remedy("fix:adapter-twice", "The adapter is added twice", cause, "Keep the model's own", [slot.removed()])
    reference = trainer.argument("ref_model", 1) if trainer else None
    if reference and scene.says(
        "`ref_model` cannot be (the same object|a `PeftModel`)|both a ref_model and a peft_config"
    ):
        cause = "trl makes the reference itself: from a copy of the model, or by switching its adapter off."
        edits = reference.replaced("None")
        yield Remedy("fix:ref-model", "This `ref_model` is not allowed", cause, "Let the trainer make it", edits)
    if scene.says("adapter to `lm_head` is not supported"):
        listed = filter(None, (site.argument("target_modules") for site in scene.calls("peft.*Config")))
        edits = []
        for site in listed:
            if isinstance(names := literal(site.origin().code), list):
                edits += site.origin().replaced(site.literal([name for name in names if name != "lm_head"]))
            elif not isinstance(names, str):
                edits += site.replaced(f"[name for name in {site.operand} if name != {site.literal('lm_head')}]")
        cause, effect = "trl reads its weight directly, so the adapter would never train.", "The head stays frozen."
        yield Remedy("lora-target-modules", "`lm_head` can't be adapted", cause, "Adapt the others", edits, effect)
    if scene.says("reward models require `num_labels=1`"):
        edits = [edit for site in scene.models for edit in site.with_keyword("num_labels", "1")]
        for site in (site for site in scene.models if re.fullmatch(r"AutoModel(ForCausalLM)?", site.receiver.name)):
            name, imports = site.name_for("transformers.AutoModelForSequenceClassification")
            edits += [*site.receiver.replaced(name), *imports]
        cause = "The reward is one number for each text."
        yield Remedy("fix:reward-head", "The reward model has several outputs", cause, "Give it one", edits)


def no_end_token(scene: Scene) -> Iterator[Remedy]:
    if scene.passes_through("add_eos") and scene.says("endswith first arg must be str.*NoneType"):
        yield Remedy(
            "fix:no-end-token",
            "The tokenizer has no end-of-text token",
            "trl now puts one after each text, and encoders such as BERT have only a separator.",
            "Use the separator",
            [e for site in scene.tokenizers for e in site.after(f"{site.target}.eos_token = {site.target}.sep_token")],
            "Each text ends with two separators, since the tokenizer adds one too.",
        )


def packing(scene: Scene) -> Iterator[Remedy]:
    if scene.says("custom data collator is not supported when using padding-free or BFD packing"):
        yield Remedy(
            "fix:packing-strategy",
            "Today's way of packing takes no collator of yours",
            "By default trl now packs whole rows, and its own collator keeps them apart.",
            "Pack as trl once did, by cutting the joined rows into blocks",
            set_argument(scene, "packing_strategy", "wrapped", "packing"),
        )


def unwritten_bf16(scene: Scene) -> Iterator[Remedy]:
    """Where a parser or the trainer makes the config, there is no call to give `bf16` to."""
    if not (scene.says("Your setup doesn't support bf16") and scene.trainer) or scene.arguments:
        return
    parsers = [site for site in scene.calls("trl.TrlParser|transformers.HfArgumentParser") if site.target]
    edits = set_argument(scene, "bf16", False)
    edits = edits or [edit for site in parsers for edit in site.after(f"{site.target}.set_defaults(bf16=False)")]
    if not scene.trainer.argument("args", 1):
        name, imports = scene.trainer.name_for(f"trl.{class_of(scene.trainer).replace('Trainer', 'Config')}")
        edits = [*scene.trainer.with_keyword("args", f"{name}(bf16=False)"), *imports]
    yield Remedy(
        "bf16-unsupported",
        "trl switches bf16 on, and this machine does not have it",
        "trl's configs default to `bf16=True` unless `fp16` is set.",
        "Switch it off, as it was in older releases",
        edits,
        "It trains in float32, also on a GPU, until you set `bf16`.",
    )


def single_rows(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"Actual \(not effective\) batch size must be > 1"):
        slot = scene.arguments.slot("gradient_accumulation_steps") if scene.arguments else None
        steps = slot.value if slot and isinstance(slot.value, int) else 1
        edits = set_argument(scene, "per_device_train_batch_size", 2)
        yield Remedy(
            "fix:kto-batch",
            "KTO needs two rows in a batch",
            "It estimates the KL term by pairing each prompt with another row's completion.",
            "Use batches of two",
            [*edits, *([] if steps % 2 else set_argument(scene, "gradient_accumulation_steps", steps // 2))],
            "A batch takes more memory." + " The effective batch is twice as large." * (steps % 2),
        )


def named_adapter(scene: Scene) -> Iterator[Remedy]:
    is_in_trainer = scene.trainer and scene.stack[:1] == [scene.trainer.statement]
    if not (is_in_trainer and scene.says("KeyError: 'default'")):
        return
    for call in scene.calls("peft.PeftModel*.from_pretrained|peft.get_peft_model"):
        if name := call.argument("adapter_name", 2):
            same = (site for site in scene.nodes(ast.Constant) if site.code == name.origin().code)
            given = (site for site in same if re.search("adapter", site.statement.code, re.IGNORECASE))
            yield Remedy(
                "fix:adapter-name",
                "The adapter to train is not called `default`",
                "The trainer looks for that name, and copies that adapter as its reference.",
                "Call it `default`",
                [edit for site in given for edit in site.replaced(site.literal("default"))],
                "It is saved in the output folder itself, and not in a folder of its name.",
            )


def moved_option(scene: Scene) -> Iterator[Remedy]:
    """For scripts that parse `ModelConfig`, `ScriptArguments` and the trainer's config together."""
    given = scene.trainer.argument("args", 1) if scene.trainer else None
    found = scene.says(r"'(?:Model|Script)\w+' object has no attribute '(trust_remote_code|\w+_use_reentrant)'")
    if not (found and given and (failing := scene.failing_expression)):
        return
    names = (site.code for site in given.within(ast.Name))
    holder = next((name for name in names if failing.module.reaching(name, failing.node)), "")
    code = f"getattr({holder}, {given.literal(found[1])}, False)" if found[1] == "trust_remote_code" else "False"
    same = (site for site in scene.nodes(ast.Attribute) if site.code == failing.code and (holder or code == "False"))
    yield Remedy(
        "fix:removed-attribute",
        f"`{failing.code}` has been removed",
        "The trainer's own config has this setting now.",
        "Read it there" if code != "False" else "Take its old default",
        [edit for site in same for edit in site.replaced(code)],
    )


def unpacked_options(scene: Scene) -> Iterator[Remedy]:
    """Options that come from a config file or another module, where `check` can't move them one by one."""
    found, trainer = scene.says(r"Trainer.__init__\(\) got an unexpected keyword argument '(\w+)'"), scene.trainer
    given = trainer.argument("args", 2 if class_of(trainer).startswith(("DPO", "KTO")) else 1) if trainer else None
    if not (found and trainer and given and scene.calls("trl.*Trainer")):
        return
    for keyword in (site for site in trainer.keywords if not site.name):
        options, taken = keyword.part("value"), scene.seen(trainer.function).parameters
        keys = scene.seen(options).keys
        if found[1] not in keys or {*keys} & {*taken, "tokenizer"}:
            continue
        old = trainer.slot("max_seq_length")
        edits = [without_item(trainer.module.document, *trainer.module.span(keyword.node))]
        edits += [old.renamed("max_length")] if old else []
        kind = class_of(trainer).replace("Trainer", "Config")
        if kind in (given.origin().callee, scene.seen(given).type):
            name, imports = trainer.name_for("dataclasses.replace")
            code = f"{name}({given.code}, **{options.code})"
        else:
            name, imports = trainer.name_for(f"trl.{kind}")
            token = f"{{{trainer.literal('hub_token')}: {given.operand}.hub_token}}"
            code = f"{name}(**{given.operand}.to_dict() | {token} | dict({options.code}))"
        title, cause = f"`{class_of(trainer)}` no longer takes these options", f"`{kind}` takes them now."
        yield Remedy("sft-args-moved", title, cause, "Pass them there", [*edits, *given.replaced(code), *imports])


def trainers_option(scene: Scene) -> Iterator[Remedy]:
    """What the trainer takes, given to its config."""
    trainer, config = scene.trainer, scene.arguments
    if not (trainer and config and scene.says(rf"unexpected keyword argument '({'|'.join(_OF_THE_TRAINER)})'")):
        return
    slots = [slot for name in _OF_THE_TRAINER if (slot := config.slot(name)) and slot.module is trainer.module]
    slots = [slot for slot in slots if not trainer.slot(slot.name)]
    if slots and config.statement in scene.stack:
        passed = ", ".join(f"{slot.name}={slot.code}" for slot in slots).partition("=")
        edits = [*(slot.removed() for slot in slots), *trainer.with_keyword(passed[0], passed[2])]
        title, cause = f"`{config.callee}` has no parameter `{slots[0].name}`", "It is one of the trainer's own."
        yield Remedy("fix:trainer-option", title, cause, "Pass it to the trainer", tidied(scene.project, edits))


FOR_FAILURE = (
    unpacked_options,
    models,
    no_end_token,
    packing,
    unwritten_bf16,
    single_rows,
    named_adapter,
    moved_option,
    trainers_option,
)
