"""Two made-up packages that disagree: real crashes, and pins that are installed from a local index and run."""

from dataclasses import replace

import pytest

from triage.pipeline import Pipeline
from triage.settings import Settings

BASE_OLD = {
    "base/__init__.py": "from .core import Runner, helper\n",
    "base/core.py": (
        "def helper(): ...\n"
        "def make_thing(size): ...\n"
        "class Runner:\n"
        "    def sample(self): ...\n"
        "    def run(self):\n"
        "        return self.sample()\n"
    ),
}
BASE_NEW = {
    "base/__init__.py": "from .core import Runner\n",
    "base/core.py": (
        "def make_thing(size, colour): ...\n"
        "class Runner:\n"
        "    def sample(self, rows=None): ...\n"
        "    def run(self):\n"
        "        return self.sample([])\n"
        "SHAPES = {'round': 1, 'flat': 2, 'long': 3, 'very_tall': 4}\n"
        "def shape(name):\n"
        "    return SHAPES[name]\n"
    ),
}
BASE_NEXT = {path: text.replace("'flat': 2", "'flat': 2, 'very_wide': 5") for path, text in BASE_NEW.items()}
PLUGIN_OLD = {
    "plugin/__init__.py": "from .child import Child\n",
    "plugin/child.py": "from base import Runner\nclass Child(Runner):\n    def sample(self): ...\n",
    "plugin/tools.py": "from base import helper\n",
    "plugin/things.py": "from base.core import make_thing\nmake_thing(1)\n",
    "plugin/fast.py": "try:\n    from numpy import ones\nexcept ImportError:\n    pass\ndef go():\n    ones(1)\n",
}
PLUGIN_NEW = PLUGIN_OLD | {
    "plugin/child.py": "from base import Runner\nclass Child(Runner):\n    def sample(self, rows=None): ...\n",
    "plugin/tools.py": "def helper(): ...\n",
}


@pytest.fixture
def pair(registry):
    for version, files in {"1.0": BASE_OLD, "1.1": BASE_OLD, "2.0": BASE_NEW, "2.1": BASE_NEXT}.items():
        registry.publish("base", version, files)
    for version, files in {"5.0": PLUGIN_OLD, "5.1": PLUGIN_OLD, "6.0": PLUGIN_NEW}.items():
        registry.publish("plugin", version, files)
    registry.index("base")
    registry.index("plugin")
    return registry


def diagnose(pair, script, files=BASE_NEW | PLUGIN_OLD, **stated):
    report = replace(pair.crash(files, script), stated={"base": "2.0", "plugin": "5.0", **stated})
    answer = Pipeline(Settings(cache_dir=pair.cache, offline=True)).diagnose(report, "log")
    assert not [note for note in answer.notes if "explainer" in note]
    return answer


def pins(answer):
    return [fix.requirements for fix in answer.matches[0].fixes]


def test_the_library_that_asked_is_upgraded_before_the_other_is_pinned(pair):
    answer = diagnose(pair, "import plugin.tools")
    assert "plugin 5.0 asks for it" in answer.matches[0].cause
    assert pins(answer) == [("plugin==6.0",), ("base==1.1",)]
    assert not any(fix.diff or fix.rewrites for fix in answer.matches[0].fixes)


def test_an_override_that_predates_its_base(pair):
    answer = diagnose(pair, "import plugin\nplugin.Child().run()")
    assert "takes `rows` in base 2.0 and later" in answer.matches[0].cause
    assert pins(answer) == [("plugin==6.0",), ("base==1.1",)]


def test_the_reporters_own_override_is_edited(pair):
    script = "from base import Runner\nclass Mine(Runner):\n    def sample(self): ...\nMine().run()"
    first, second = diagnose(pair, script).matches[0].fixes
    assert first.title.startswith("Add `rows=None` to the parameters of `Mine.sample`")
    assert second.requirements == ("base==1.1",)


def test_a_function_that_gained_a_required_argument(pair):
    answer = diagnose(pair, "import plugin.things")
    assert "without `colour`, which works in base up to 1.1" in answer.matches[0].cause
    assert pins(answer)[0] == ("base==1.1",)


def test_a_choice_that_is_newer_than_the_release(pair):
    assert pins(diagnose(pair, "from base.core import shape\nshape('very_wide')")) == [("base==2.1",)]
    unknown = diagnose(pair, "from base.core import shape\nshape('very_odd')")
    assert not any(match.id.startswith("choice:") for match in unknown.matches)


def test_an_import_that_a_library_skipped(pair):
    [match] = diagnose(pair, "import plugin.fast\nplugin.fast.go()").matches
    assert (match.id, match.fixes[0].steps) == ("guarded:numpy", "pip install --upgrade numpy")


def test_a_package_that_rules_the_pin_out_moves_with_it(pair):
    pair.publish("extra", "1.0", {"extra/__init__.py": ""}, requires=["base<2"])
    pair.publish("extra", "2.0", {"extra/__init__.py": ""}, requires=["base>=2"])
    pair.index("extra")
    answer = diagnose(pair, "from base.core import shape", BASE_OLD, base="1.1", extra="1.0")
    assert pins(answer) == [("base==2.0", "extra==2.0")]


def test_a_stated_release_that_has_the_name_is_not_the_one_that_ran(pair):
    [match] = diagnose(pair, "from base.core import shape", BASE_OLD).matches
    assert match.title == "The job did not run on base 2.0"


def test_files_of_two_releases(pair):
    mixed = BASE_NEW | {"base/__init__.py": BASE_OLD["base/__init__.py"]}
    assert diagnose(pair, "import base", mixed).matches[0].id == "mixed:base"


def test_a_declared_requirement_is_the_cause_only_where_the_two_meet(pair):
    files = {"strict/__init__.py": "from base.core import shape\ndef go():\n    shape([])\ndef alone():\n    1 / 0\n"}
    pair.publish("strict", "1.0", files, requires=["base>=2.1"])
    pair.index("strict")
    answer = diagnose(pair, "import strict\nstrict.go()", BASE_NEW | files, strict="1.0")
    assert (answer.matches[0].id, pins(answer)) == ("requires:strict:base", [("base==2.1",)])
    apart = diagnose(pair, "import strict\nstrict.alone()", BASE_NEW | files, strict="1.0")
    assert not any(match.id.startswith("requires:") for match in apart.matches)


@pytest.mark.parametrize("script", ["import plugin.tools", "import plugin\nplugin.Child().run()"])
def test_the_pair_fails_and_each_advised_pair_passes(pair, script):
    [match] = Pipeline(Settings(cache_dir=pair.cache, yes=True)).verify(diagnose(pair, script)).matches
    assert match.result.versions == {"base": "2.0", "plugin": "5.0"}, match.result
    assert [fix.status for fix in match.fixes] == ["verified", "verified"]
