"""Loading, configuring and calling a model as transformers 4 allowed."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.releases.migrations.expressions import CONFIG_DEFAULTS, GENERATION_DEFAULTS
from triage.rewrite.documents import Edit

_FLOATS = ("temperature", "repetition_penalty", "encoder_repetition_penalty", "diversity_penalty")
_FEATURES = "*.get_text_features|*.get_image_features|*.get_audio_features|*.get_video_features"


def config_options(scene: Scene) -> Iterator[Remedy]:
    """A loader sets the options that the config has, and hands the rest to the model's constructor."""
    found, call = (
        scene.says(r"__init__\(\) got an unexpected keyword argument '(\w+)'"),
        scene.running("from_pretrained"),
    )
    known = {*GENERATION_DEFAULTS, *CONFIG_DEFAULTS, "gradient_checkpointing", "n_ctx", "use_cache"}
    if not (found and call and found[1] in known):
        return
    names = [name for name in GENERATION_DEFAULTS if call.slot(name)] if found[1] in GENERATION_DEFAULTS else [found[1]]
    model, lines, edits = call.target or "model", [], []
    for slot in filter(None, map(call.slot, names)):
        if slot.name == "torchscript" and slot.value is True and not call.slot("return_dict"):
            edits += [slot.renamed("return_dict"), *(slot.set_to("False") or ())]
            continue
        edits.append(slot.removed())
        if slot.name in GENERATION_DEFAULTS:  # A model that does not generate never read it.
            lines += [f"{model}.generation_config.{slot.name} = {slot.code}"] * _generates(call)
        elif slot.name != "gradient_checkpointing":
            lines.append(f"{model}.config.{slot.name} = {slot.code}")
        elif slot.value is not False:
            lines.append(
                f"if {slot.code}:\n    " * (slot.value is not True) + f"{model}.gradient_checkpointing_enable()"
            )
    if lines and not call.target:
        edits = _before_returning(call, edits, lines)
    elif lines:
        edits += call.after("\n".join(lines))
    title, cause = f"`from_pretrained` no longer takes `{found[1]}`", "It is not an option of this model's config now."
    yield Remedy("fix:config-option", title, cause, "Set it on the loaded model" if lines else "Do without it", edits)


def _generates(call: Site) -> bool:
    return not re.search("Classification|QuestionAnswering|MaskedLM|MultipleChoice|(?<!Head)Model$", call.receiver.code)


def _before_returning(call: Site, removals: list[Edit], lines: list[str]) -> list[Edit]:
    if getattr(call.statement.node, "value", None) is not call.node or not isinstance(call.statement.node, ast.Return):
        return []
    start, end = call.module.span(call.statement.node)[0], call.module.span(call.node)[0]
    indent = call.module.document.indent_at(start)
    rest = "".join(f"\n{indent}{line}" for line in "\n".join([*lines, "return model"]).split("\n"))
    close = call.module.span(call.node)[1]
    return [*removals, call.module.document.edit(start, end, "model = "), call.module.document.edit(close, close, rest)]


def loaded_within_loading(scene: Scene) -> Iterator[Remedy]:
    """Only for a model that the script has saved itself, so that its checkpoint holds the inner weights too."""
    call = scene.running("from_pretrained") if scene.says("from_pretrained.? with a meta device") else None
    if call and scene.calls("*.save_model|*.save_pretrained"):
        statement = call.statement
        indent = call.module.document.indent_at(call.module.span(statement.node)[0])
        code = f"with torch.device({call.literal('cpu')}):\n{indent}{statement.code}".replace("\n", "\n    ")
        yield Remedy(
            "fix:nested-loading",
            "A model's constructor loads another model",
            "transformers 5 builds a model on the meta device before it loads a checkpoint, and nothing loads there.",
            "Load the inner model on the CPU",
            [*statement.replaced(code), *call.importing("import torch")],
            "The outer checkpoint must hold the inner model's weights too.",
        )


def positional_size(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(\w+Config) accepts only keyword arguments, but found .?1.? positional")
    call = scene.running(found[1]) if found else None
    if call and (size := call.argument("vocab_size", 0)) and not call.slot("vocab_size"):
        title, cause = "A config takes only keywords", "Its first argument was the size of the vocabulary."
        yield Remedy("fix:config-keywords", title, cause, "Name it", size.replaced(f"vocab_size={size.code}"))


def label_numbers(scene: Scene) -> Iterator[Remedy]:
    """Saving and loading turns the keys of `id2label` into numbers. A model that stays in memory keeps its strings."""
    if scene.says(r"KeyError: (np\.int\d+\()?\d+") and (scene.passes_through("postprocess") or _reads_names(scene)):
        given = (site for model in scene.models if (site := model.argument("id2label")))
        quoted_keys = (site for site in given if re.match(r"\{\s*(str\(|f?[\"'])", site.origin().code))
        code = "{{int(number): name for number, name in {}.items()}}"
        edits = [edit for site in quoted_keys for edit in site.replaced(code.format(site.code))]
        title, cause = "The keys of `id2label` are strings", "A label is looked up by its number."
        yield Remedy("fix:label-numbers", title, cause, "Make them numbers", edits)


def _reads_names(scene: Scene) -> bool:
    return any("config.id2label" in site.code for site in scene.stack[:1])


def attention_weights(scene: Scene) -> Iterator[Remedy]:
    """Only the eager implementation has them. The others give an empty tuple, or refuse the option."""
    is_refused = scene.says("`output_attentions` attribute is not supported|not support an attention impl")
    is_empty = scene.mentions("output_attentions") and scene.says("IndexError|NoneType|non-empty|values to unpack")
    if is_refused or is_empty:
        unset = [model for model in scene.models if not model.slot("attn_implementation")]
        yield Remedy(
            "fix:eager-attention",
            "The model needs the eager implementation of attention",
            "The default one returns no attention weights, and transformers 5 does not fall back by itself.",
            "Load it with eager attention",
            [edit for model in unset for edit in model.with_keyword("attn_implementation", model.literal("eager"))],
            "It is slower, and takes more memory for long rows.",
        )


def pooled_features(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"(BaseModelOutputWithPooling|ModelOutput)\w*"):
        calls = [call for call in scene.calls(_FEATURES) if f"{call.code}.pooler_output" not in call.statement.code]
        edits = [edit for call in calls for edit in call.replaced(f"{call.code}.pooler_output")]
        title, cause = "The features are not a tensor", "Since transformers 5 they are one field of an output."
        yield Remedy("fix:pooled-features", title, cause, "Read `pooler_output`", edits)


def image_processor(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("from_pretrained") if scene.says("Unrecognized feature extractor") else None
    if call and call.receiver.code.endswith("AutoFeatureExtractor"):
        name, imports = call.name_for("transformers.AutoImageProcessor")
        title, cause = "`AutoFeatureExtractor` is only for audio", "transformers 5 has image processors for vision."
        yield Remedy(
            "fix:image-processor", title, cause, "Use `AutoImageProcessor`", [*call.receiver.replaced(name), *imports]
        )


def whole_numbers(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"Field '(\w+)' expected (float|int), got (?:int|float)")
    if not (found or scene.says(r"has to be a strictly positive float")):
        return
    edits = []
    for call in (call for site in scene.stack for call in site.within(ast.Call)):
        for slot in filter(None, map(call.slot, [found[1]] if found else _FLOATS)):
            kind, value = found[2] if found else "float", slot.value
            if value is ...:
                edits += slot.set_to(f"{kind}({slot.code})") or []
            elif isinstance(value, int | float) and value == int(value) and (found or value > 0):
                edits += slot.set_to(repr(float(value) if kind == "float" else int(value))) or []
    title, cause = "A number has the wrong type", "transformers tells integers from floats here."
    yield Remedy("fix:number-type", title, cause, "Write the same number as the other type", edits)


def first_name(scene: Scene) -> Iterator[Remedy]:
    found = scene.says("No module named '(pytorch_transformers|pytorch_pretrained_bert)'")
    if not found or (found[1].endswith("bert") and _needs_first_forward(scene)):
        return
    old, edits = found[1], []
    for site in (*scene.nodes(ast.ImportFrom), *scene.nodes(ast.Import)):
        code = re.sub(rf"^import {old}$", f"import transformers as {old}", site.code)
        edits += site.replaced(re.sub(rf"^(from|import) {old}(\.(modeling|tokenization))?\b", r"\1 transformers", code))
    title, cause = f"`{old}` is not installed", "It was renamed to `transformers`."
    yield Remedy("fix:package-renamed", title, cause, "Import `transformers`", edits)


def _needs_first_forward(scene: Scene) -> bool:
    """It took the segment ids before the mask, and a bare encoder returned every layer. Neither change would crash."""
    calls = (call for call in scene.nodes(ast.Call) if re.search("model|bert", call.callee))
    return scene.mentions("BertModel") or any(len(call.positionals) > 1 or "*" in call.code for call in calls)


FOR_FAILURE = (
    *(
        config_options,
        loaded_within_loading,
        positional_size,
        label_numbers,
        attention_weights,
        pooled_features,
        image_processor,
    ),
    whole_numbers,
    first_name,
)
