"""Gathering a loader's bitsandbytes keywords into one `BitsAndBytesConfig`."""

import ast

from triage.check.scan import Advice
from triage.check.signatures import Signature
from triage.releases.migrations.arguments import BITSANDBYTES, MODELS
from triage.rewrite import Keyword
from triage.rewrite.arguments import Given
from triage.rewrite.modules import Module
from triage.rewrite.names import assigned
from triage.rewrite.patterns import matches, short
from triage.rewrite.slots import Slot, literal
from triage.rewrite.templates import bracketed

_HOLDER = "quantization_config"


def advice(module: Module, signature: Signature, given: Given, slot: Slot) -> Advice | None:
    """The same advice for each of them, so that they are fixed together."""
    if slot.name not in BITSANDBYTES or not matches(MODELS, [short(name) for name in signature.names]):
        return None
    slots = [item for item in given.slots if item.name in BITSANDBYTES]
    switches = [item for item in slots if item.name.startswith("load_in") and item.value not in (False, None)]
    drops = [Keyword(call="", name=item.name, remove=True, applicability="safe") for item in slots]
    holder, every = given.get(_HOLDER), ", ".join(f"`{item.name}`" for item in slots)
    if not switches:
        return Advice(f"Remove {every}, since quantization is not turned on here", tuple(drops))
    if any(item.module is not module or item.code is None for item in slots) or len(
        {item.name for item in slots}
    ) < len(slots):
        return Advice(f"Pass `{_HOLDER}=BitsAndBytesConfig({slot.name}=...)` instead")
    code = f"BitsAndBytesConfig({', '.join(f'{item.name}={item.code}' for item in slots)})"
    if all(item.value is not True for item in switches):
        code += f" if {' or '.join(bracketed(item.code or '') for item in switches)} else None"
    inner = bracketed(code).replace("$", "$$")
    code, imports = code.replace("$", "$$"), ("from transformers import BitsAndBytesConfig",)
    title = f"Build a `BitsAndBytesConfig` for `{_HOLDER}`"
    if holder is None:
        build = Keyword(call="", name=slots[0].name, rename=_HOLDER, value=code, imports=imports, applicability="safe")
        return Advice(title, (build, *drops[1:]))
    config = assigned(module, holder.node) if holder.node and holder.module is module else None
    if config and literal(config) is None:
        return Advice(
            title, (Keyword(call="", name=_HOLDER, value=code, imports=imports, applicability="safe"), *drops)
        )
    if isinstance(config, ast.Call):
        return Advice(f"Remove {every}, since `{_HOLDER}` is given and takes precedence", tuple(drops))
    either = Keyword(call="", name=_HOLDER, value=f"$value or {inner}", imports=imports, applicability="safe")
    return Advice(f"{title}, for when that is `None`", (either, *drops))
