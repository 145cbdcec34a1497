"""Following a value back to where the user wrote it: in the code, a config file or a shell script."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.arguments import is_settings
from triage.rewrite.documents import Document, Edit, kind_of
from triage.rewrite.modules import Binding
from triage.rewrite.shell import commands_of
from triage.rewrite.slots import Slot, config_slots
from triage.rewrite.trees import Node

_DEEPEST = 8


def trail(scene: Scene, site: Site) -> list[Site]:
    """The expression and each that it got its value from, for as long as there is only one."""
    found = [site]
    while len(found) < _DEEPEST and len(earlier := _sources(scene, found[-1])) == 1 and earlier[0] not in found:
        found += earlier
    return found


def source(scene: Scene, site: Site) -> Site:
    return trail(scene, site)[-1]


def _sources(scene: Scene, site: Site) -> list[Site]:
    if isinstance(site.node, ast.Name):
        bindings = site.module.reaching(site.name, site.node)
        return _bound(scene, site, bindings[0]) if len(bindings) == 1 else []
    if site.code == f"self.{site.name}" and site.origin() != site:
        owner = site.module.enclosing(site.node, ast.ClassDef) or site.node
        return _bound(scene, site, site.module.bindings[owner, site.code][0])
    return _declared(scene, site.name) if isinstance(site.node, ast.Attribute | ast.Subscript) and site.name else []


def _bound(scene: Scene, site: Site, binding: Binding) -> list[Site]:
    if isinstance(binding.node, ast.alias):
        return _declared(scene, binding.node.name)
    if isinstance(binding.node, ast.arg):
        return _passed(scene, site.at(binding.node))
    return [site.at(binding.value)] if binding.value and binding.position is None else []


def _passed(scene: Scene, parameter: Site) -> list[Site]:
    """What the calls of a function or a class give for it, or else its default."""
    listed, function = parameter.parent.node, parameter.parent.parent
    if not isinstance(listed, ast.arguments) or parameter.node not in listed.args:
        return []
    index = [item.arg for item in listed.args].index(parameter.name)
    name = function.parent.name if function.name == "__init__" else function.name
    calls = (call for call in scene.nodes(ast.Call) if name and call.callee == name)
    position = index - (listed.args[0].arg == "self")
    given = [call.argument(parameter.name, position) for call in calls if position >= 0]
    defaults = listed.defaults[::-1][len(listed.args) - 1 - index :][:1]
    return list({site.code: site for site in given if site}.values()) or [parameter.at(node) for node in defaults]


def _declared(scene: Scene, name: str) -> list[Site]:
    """A setting of that name: a constant, a class's field, a dict's item or an argument's default."""
    found = [site for call in flags(scene) if dest(call) == name and (site := call.argument("default"))]
    for site in (*scene.nodes(ast.Assign), *scene.nodes(ast.AnnAssign)):
        target = site.at(getattr(site.node, "target", None) or site.node.targets[0])  # type: ignore[attr-defined]
        is_setting = isinstance(site.parent.node, ast.Module | ast.ClassDef) and isinstance(target.node, ast.Name)
        if is_setting and target.name == name and getattr(site.node, "value", None):
            value = site.part("value")
            found.append(value.argument("default") or value if value.callee == "field" else value)
    for site in scene.nodes(ast.Dict):
        pairs = zip(site.node.keys, site.node.values, strict=True)  # type: ignore[attr-defined]
        found += [site.at(value) for key, value in pairs if key and site.at(key).constant == name]
    return [site for site in found if name not in (part.name for part in site.within(ast.Attribute, ast.Subscript))]


def flags(scene: Scene) -> list[Site]:
    return [call for call in scene.nodes(ast.Call) if call.callee == "add_argument"]


def dest(flag: Site) -> str:
    given = flag.argument("dest")
    names = sorted((str(site.constant) for site in flag.positionals), key=lambda name: name[:2] != "--")
    return str(given.constant) if given else "".join(names[:1]).lstrip("-").replace("-", "_")


def scripts(scene: Scene) -> list[Document]:
    return list(filter(None, (scene.project.document(path) for path in scene.used if kind_of(path) == "shell")))


def flag_slots(scene: Scene) -> list[Slot]:
    return [slot for script in scripts(scene) for command in commands_of(script) for slot in command.flags()]


def config_slots_of(scene: Scene) -> Iterator[Slot]:
    """Every key of the config files that the command reads."""
    for document in _configs(scene):
        for tree in document.tree.mappings():
            yield from config_slots(document, tree)


def _configs(scene: Scene) -> Iterator[Document]:
    return filter(is_settings, filter(None, map(scene.project.config, scene.used)))


def _scalars(node: Node) -> list[Node]:
    inner = (item for tree in node.mappings() for _, value in tree.pairs for item in value.items or [value])
    return [item for item in inner if isinstance(item.value, str)]


def strings(scene: Scene) -> set[str]:
    """Every string that the user wrote as a value."""
    in_code = (site.constant for site in scene.nodes(ast.Constant))
    in_configs = (node.value for document in _configs(scene) for node in _scalars(document.tree))
    values = (*in_code, *in_configs, *(slot.value for slot in flag_slots(scene)))
    return {value for value in values if isinstance(value, str)}


def setting_changed(scene: Scene, old: str, new: str, in_paths: bool = False) -> list[Edit]:
    """Another value for a string that is set in a shell script, or else a config file, or else the code.

    With `in_paths`, also where it is some of the components of a longer path.
    """
    word = re.compile(rf"(?<![\w.-]){re.escape(old)}(?![\w.{'' if in_paths else '/'}-])")

    def changed(text: object) -> str:
        is_hit = isinstance(text, str) and (text == old or (in_paths and " " not in text and word.search(text)))
        return word.sub(lambda _: new, str(text)) if is_hit else ""

    is_plain = re.fullmatch(r"[\w./-]+", new)
    edits = [item.edit(*at.span(), new) for item in scripts(scene) if is_plain for at in word.finditer(item.text)]
    edits = edits or [
        document.edit(node.start, node.end, document.written(changed(node.value)))
        for document in _configs(scene)
        for node in _scalars(document.tree)
        if changed(node.value)
    ]
    if edits:
        return edits
    for site in (*scene.nodes(ast.Constant), *scene.nodes(ast.JoinedStr)):
        text = site.code if isinstance(site.node, ast.JoinedStr) else site.constant
        if changed(text) and not isinstance(site.parent.node, ast.JoinedStr):
            edits += site.replaced(word.sub(new, site.code) if is_plain else site.literal(changed(site.constant)))
    return edits
