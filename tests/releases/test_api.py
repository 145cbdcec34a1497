from dataclasses import replace

import pytest

from triage.releases import versions_of
from triage.releases.api import api_of
from triage.report import read_text

OLD = {
    "acme/__init__.py": "from .core import Engine, helper\n",
    "acme/core.py": "def helper(): ...\nclass Engine:\n    def __init__(self, speed=1): ...\n    def stop(self): ...\n",
}
NEW = {
    "acme/__init__.py": "from .core import Engine\n",
    "acme/core.py": "class Engine:\n    def __init__(self, rate=1): ...\n",
    "acme/extras.py": "def helper(): ...\n",
}


@pytest.fixture
def acme(registry):
    for version in ("1.0", "1.1"):
        registry.publish("acme", version, OLD)
    registry.publish("acme", "1.2", OLD, yanked=True)
    registry.publish("acme", "2.0", NEW, requires=["numpy>=2"])
    registry.publish("acme", "2.1", NEW)
    registry.index("acme")
    return registry


def explain(acme, files, script, /, **stated):
    report = replace(acme.crash(files, script), stated=stated)
    return api_of(report, versions_of(report, acme.cache), acme.cache, script)


def explain_text(text, cache):
    report = read_text(text)
    return api_of(report, versions_of(report, cache), cache)


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("from acme import helper", "acme.helper"),
        ("import acme\nacme.helper()", "acme.helper"),
        ("import acme\nacme.Engine().stop()", "acme.Engine.stop"),
        ("from acme import Engine\nengine = Engine()\nengine.stop()", "acme.Engine.stop"),
        ("import acme\nacme.Engine(speed=2)", "acme.Engine(speed=)"),
    ],
)
def test_a_removed_name_is_pinned_to_its_last_release_that_is_not_yanked(acme, script, name):
    api = explain(acme, NEW, script, acme="2.1")
    assert (api.explains, api.name, api.first, api.last) == (True, name, None, "1.2")
    assert (api.pin.version, api.pin.undo) == ("1.1", "pip install acme==2.1")


def test_a_newer_module_gets_the_smallest_upgrade(acme):
    api = explain(acme, OLD, "import acme.extras", acme="1.0", numpy="1.26.4")
    assert (api.kind, api.first, api.last) == ("module", "2.0", None)
    assert (api.pin.version, api.pin.upgrade, api.pin.also_moves) == ("2.0", True, ("numpy>=2",))


def test_a_moved_name(acme):
    assert explain(acme, NEW, "from acme import helper").moved_to == "acme.extras.helper"


@pytest.mark.parametrize(("needs", "pinned"), [("acme!=1.1", "1.0"), ("acme>=2", "1.1")])
def test_the_pin_respects_the_package_that_asked(acme, needs, pinned):
    plugin = {"plugin/__init__.py": "from acme import helper\n"}
    acme.publish("plugin", "5.0", plugin, requires=[needs, "acme<1; extra == 'old'"])
    acme.index("plugin")
    api = explain(acme, NEW | plugin, "import plugin")
    assert api.asked_by == "plugin"
    assert api.pin.version == pinned
    assert api.pin.overrules == (("plugin 5.0 (needs acme>=2)",) if needs == "acme>=2" else ())


def test_a_release_newer_than_the_index_is_said_to_be(acme):
    api = explain(acme, NEW, "from acme.extras import gone", acme="3.0")
    assert (api.beyond_index, api.explains, api.spans) == ("3.0", False, ())
    api = explain(acme, {"acme/__init__.py": ""}, "from acme import Engine", acme="3.0")
    assert (api.beyond_index, api.pin.version, api.pin.current) == ("3.0", "2.1", "3.0")


@pytest.mark.parametrize(
    ("files", "script", "stated"),
    [
        (NEW, "from acme import hepler", {}),
        (NEW, "from acme import helper", {"acme": "1.0"}),
        (NEW, "from acme import helper", {"acme": "0.5"}),
        ({"acme/__init__.py": ""}, "from acme import Engine", {}),
        (NEW | {"acme/__init__.py": OLD["acme/__init__.py"]}, "import acme", {}),
    ],
    ids=["never existed", "that release has it", "older than the index", "every release has it", "half upgraded"],
)
def test_what_no_other_release_would_cure(acme, files, script, stated):
    api = explain(acme, files, script, **stated)
    assert (api.explains, api.pin) == (False, None)


def test_the_reporters_own_code_is_not_the_package(acme):
    # `stop` is a method that acme's `Engine` had.
    assert explain(acme, {}, "class Engine: ...\nEngine().stop()", acme="2.1") is None
    assert (
        explain(acme, {"mine.py": "class Engine: ..."}, "from mine import Engine\nEngine().stop()", acme="2.1") is None
    )
    unlinked = replace(acme.crash({}, "class Engine: ...\nEngine().stop()"), stated={"acme": "2.1"})
    assert api_of(unlinked, versions_of(unlinked, acme.cache), acme.cache) is None
    report = acme.crash({"acme/__init__.py": ""}, "from acme import helper", folder="project")
    assert api_of(report, {}, acme.cache) is None


def test_a_caught_import_error_is_not_the_cause(acme):
    assert explain(acme, NEW, "try:\n    from acme import helper\nexcept ImportError:\n    1 / 0") is None


def test_a_keyword_before_python_310_needs_the_calling_line(tmp_path):
    text = 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    {}\n'
    text += "TypeError: __init__() got an unexpected keyword argument 'use_dora'\n"
    assert explain_text(text.format("c = peft.LoraConfig(r=8, use_dora=True)"), tmp_path).first == "0.9.0"
    assert explain_text(text.format("c = make(**options)"), tmp_path) is None


def test_an_unknown_model_type(tmp_path):
    message = "ValueError: The checkpoint has model type `{}` but Transformers does not recognize this architecture."
    api = explain_text("transformers==4.44.2\n" + message.format("qwen3"), tmp_path)
    assert (api.id, api.pin.version) == ("api:model_type=qwen3", "4.51.0")
    assert not explain_text(message.format("my_own_net"), tmp_path).explains


def test_the_pin_has_everything_that_the_import_asks_for(acme):
    later = NEW | {"acme/extras.py": "def helper(): ...\ndef late(): ...\n"}
    plugin = {"plugin/__init__.py": "from acme.extras import (\n    helper,\n    late,\n)\n"}
    acme.publish("acme", "2.2", later)
    acme.publish("plugin", "5.0", plugin)
    acme.index("acme")
    acme.index("plugin")
    assert explain(acme, OLD, "from acme.extras import helper", acme="1.0").pin.version == "2.0"
    assert explain(acme, OLD, "from acme.extras import helper, late", acme="1.0").pin.version == "2.2"
    assert explain(acme, OLD | plugin, "import plugin", acme="1.0").pin.version == "2.2"


@pytest.mark.parametrize(
    ("message", "pinned"),
    [
        ("AttributeError: 'LlamaTokenizerFast' object has no attribute 'apply_chat_template'", "4.34.0"),
        ("AttributeError: 'BertTokenizer' object has no attribute 'encode_plus'", "4.57.6"),
        ("TypeError: hf_hub_download() got an unexpected keyword argument 'use_auth_token'", "0.36.2"),
        ("AttributeError: module 'torch.distributed' has no attribute 'tensor'", None),
        ("AttributeError: 'LlamaModel' object has no attribute 'generate'", None),
        ("AttributeError: 'GenerationConfig' object has no attribute '_eos_token_tensor'", None),
        ("AttributeError: 'LlamaTokenizer' object has no attribute 'sp_model'", None),
    ],
)
def test_without_a_version(message, pinned, tmp_path):
    pin = explain_text(message, tmp_path).pin
    assert (pin and pin.version) == pinned
