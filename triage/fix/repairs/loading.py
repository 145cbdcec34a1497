"""Loading, configuring and calling a model as transformers 4 allowed."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.releases.migrations.expressions import CONFIG_DEFAULTS, GENERATION_DEFAULTS
from triage.rewrite.documents import Edit

_TOKENS = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id")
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
        if slot.name != "gradient_checkpointing":
            holder = "generation_config" if slot.name in GENERATION_DEFAULTS and _generates(call) else "config"
            lines.append(f"{model}.{holder}.{slot.name} = {slot.code}")
        elif slot.value is not False:
            lines.append(
                f"if {slot.code}:\n    " * (slot.value is not True) + f"{model}.gradient_checkpointing_enable()"
            )
    if lines and not call.target:
        edits = _before_returning(call, edits, lines)
    elif lines:
        edits += call.after("\n".join(lines))
    title, cause = f"`from_pretrained` no longer takes `{found[1]}`", "It is not an option of this model's config now."
    yield Remedy("fix:config-option", title, cause, "Set it on the loaded model", edits)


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


def start_token(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("decoder_start_token_id.? or .?bos_token_id.? has to be defined"):
        return
    edits = []
    for site in scene.nodes(ast.Assign):
        if found := re.match(rf"([\w.]+)\.config\.({'|'.join(_TOKENS)}) *=", site.code):
            edits += site.after(f"{found[1]}.generation_config.{found[2]} = {found[1]}.config.{found[2]}")
    title, cause = "`generate` does not see the config's token ids", "transformers 5 reads only `generation_config`."
    yield Remedy("fix:generation-tokens", title, cause, "Set them there too", edits)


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


def generation_mixin(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"'(\w+)' object has no attribute 'generate'")
    for site in scene.nodes(ast.ClassDef) if found else ():
        assert found and isinstance(site.node, ast.ClassDef)
        if site.node.name == found[1] and site.node.bases and "PreTrainedModel" in site.at(site.node.bases[0]).code:
            base, (name, imports) = site.at(site.node.bases[-1]), site.name_for("transformers.GenerationMixin")
            title, cause = f"`{found[1]}` has no `generate`", "`PreTrainedModel` no longer inherits it."
            edits = [*base.replaced(f"{base.code}, {name}"), *imports]
            yield Remedy("generation-mixin-missing", title, cause, "Inherit from `GenerationMixin` too", edits)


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


def tuple_cache(scene: Scene) -> Iterator[Remedy]:
    site = scene.failing_expression
    if scene.says(r"Cache' object is not subscriptable") and site and isinstance(site.node, ast.Subscript):
        cache, edits = site.at(site.node.value).code, []
        for other in (item for item in scene.nodes(ast.Subscript) if item.code.startswith(f"{cache}[")):
            if other.at(other.node.value).code == cache:  # type: ignore[attr-defined]
                layers = f"[(layer.keys, layer.values) for layer in {cache}.layers]"
                edits += other.at(other.node.value).replaced(layers)  # type: ignore[attr-defined]
        title, cause = "The cache is not a tuple", "Since transformers 5 its tensors are in `layers`."
        yield Remedy("cache-api-removed", title, cause, "Read the keys and values from there", edits)
    if scene.says(r"'(tuple|list)' object has no attribute '(get_seq_length|update|is_compileable)'") and scene.stack:
        for given in filter(None, (call.argument("past_key_values") for call in scene.stack[0].within(ast.Call))):
            name, imports = given.name_for("transformers.DynamicCache")
            title, cause = "The cache is given as a tuple", "Since transformers 5 a model takes only a `Cache`."
            yield Remedy(
                "cache-api-removed", title, cause, "Wrap it", [*given.replaced(f"{name}({given.code})"), *imports]
            )


def old_past(scene: Scene) -> Iterator[Remedy]:
    """A model's `**kwargs` swallow the old name, so each step would see only its last token."""
    models = {site.target for site in scene.models} if scene.failure else set()
    calls = (call for call in scene.nodes(ast.Call) if call.function.code in models)
    edits = [slot.renamed("past_key_values") for call in calls if (slot := call.slot("past"))]
    yield Remedy(
        "fix:old-past", "The model ignores `past`", "It was renamed in transformers 4.", "Pass `past_key_values`", edits
    )


FOR_FAILURE = (
    *(config_options, start_token, attention_weights, generation_mixin, pooled_features, image_processor),
    *(whole_numbers, tuple_cache, old_past),
)
FORESEEN = (old_past,)
