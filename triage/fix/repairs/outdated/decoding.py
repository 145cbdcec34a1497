"""Generation settings and caches as transformers 4 kept them."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.origins import source
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.releases.migrations.expressions import GENERATION_DEFAULTS

_GENERATING = ("generate", "GenerationConfig", "pipeline")
_SAMPLING = ("temperature", "top_p", "top_k", "min_p", "typical_p")
_TOKENS = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id")


def start_token(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("decoder_start_token_id.? or .?bos_token_id.? has to be defined"):
        return
    edits = []
    for site in scene.nodes(ast.Assign):
        if found := re.match(rf"([\w.]+)\.config\.({'|'.join(_TOKENS)}) *=", site.code):
            edits += site.after(f"{found[1]}.generation_config.{found[2]} = {found[1]}.config.{found[2]}")
    title, cause = "`generate` does not see the config's token ids", "transformers 5 reads only `generation_config`."
    yield Remedy("fix:generation-tokens", title, cause, "Set them there too", edits)


def updated_config(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(?:values set -|Generation parameters found:) (\{.*?\})")
    names = re.findall(r"'(\w+)':", found[1]) if found else []
    edits = []
    for call in scene.calls("*.config.update") if names else ():
        model, given = call.receiver.code.removesuffix(".config"), call.argument("config_dict", 0)
        keys = getattr(given.origin().node, "keys", None) if given else None
        if given and keys and all(getattr(key, "value", "") in GENERATION_DEFAULTS for key in keys):
            edits += call.replaced(f"{model}.generation_config.update(**{given.code})")
        else:
            edits += call.after(_moved(call, model, names))
    if not edits and not all(scene.mentions(f".config.{name} =") for name in names):  # Such as by `setattr`.
        places = ((site, model) for site in scene.stack for model in scene.models if model.is_visible_at(site))
        edits = next((site.before(_moved(site, model.target, names)) for site, model in places), [])
    title = "Generation settings are in the model's config"
    cause = "transformers 5 takes them only from `generation_config`."
    yield Remedy("fix:generation-config", title, cause, "Set them on `generation_config`", edits)


def _moved(site: Site, model: str, names: list[str]) -> str:
    move = f"setattr({model}.generation_config, setting, vars({model}.config).pop(setting))"
    return f"for setting in {site.literal(names)} & vars({model}.config).keys():\n    {move}"


def generation_mixin(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"'(\w+)' object has no attribute 'generate'")
    for site in scene.nodes(ast.ClassDef) if found else ():
        assert found and isinstance(site.node, ast.ClassDef)
        if site.node.name == found[1] and site.node.bases and "PreTrainedModel" in site.at(site.node.bases[0]).code:
            base, (name, imports) = site.at(site.node.bases[-1]), site.name_for("transformers.GenerationMixin")
            title, cause = f"`{found[1]}` has no `generate`", "`PreTrainedModel` no longer inherits it."
            edits = [*base.replaced(f"{base.code}, {name}"), *imports]
            yield Remedy("generation-mixin-missing", title, cause, "Inherit from `GenerationMixin` too", edits)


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


def temperature(scene: Scene) -> Iterator[Remedy]:
    """In any call that passes it on: `generate`, a pipeline or a `GenerationConfig`."""
    edits = []
    for call in scene.nodes(ast.Call) if scene.says(r"`temperature` \(=0(\.0)?\) has to be") else ():
        slot, given, sampling = call.slot("temperature"), call.argument("temperature"), call.slot("do_sample")
        is_generating = call.callee in _GENERATING or sampling or call.slot("max_new_tokens")
        value = source(scene, given).constant if given else slot and slot.value
        if not (slot and is_generating and (value == 0 or call.statement in scene.stack)):
            continue
        if given and given.constant is None:  # It stays a setting that can be raised.
            edits += call.with_keyword("do_sample", f"{given.operand} > 0")
        elif sampling:
            edits += [*(sampling.set_to("False") or ()), slot.removed()]
        else:
            edits += [slot.renamed("do_sample"), *(slot.set_to("False") or ())]
    title, cause = "Temperature 0 does not mean greedy decoding", "Sampling divides the scores by it."
    yield Remedy("temperature-zero-sampling", title, cause, "Ask for that with `do_sample`", [*dict.fromkeys(edits)])


def unsampled_settings(scene: Scene) -> Iterator[Remedy]:
    if not (scene.passes_through("save_pretrained") and scene.says("`do_sample` is (not )?set to")):
        return
    owners, edits = {}, []
    for site in scene.nodes(ast.Assign):
        if found := re.match(rf"([\w.]+\.generation_config)\.({'|'.join(_SAMPLING)}) *=", site.code):
            owners[found[1], site.definition] = site
    for (owner, _), site in owners.items() if not scene.mentions(".do_sample =") else ():
        edits += site.after(f"{owner}.do_sample = True")
    for call in scene.calls("transformers.GenerationConfig"):
        is_unsaid = any(map(call.slot, _SAMPLING)) and not call.slot("do_sample")
        edits += call.with_keyword("do_sample", "True") if is_unsaid else []
    title, cause = "Sampling is configured, but not switched on", "A config with settings that do nothing is not saved."
    yield Remedy("fix:generation-config", title, cause, "Switch it on", edits, "`generate` now samples by default.")


FOR_FAILURE = (start_token, updated_config, generation_mixin, tuple_cache, temperature, unsampled_settings)
