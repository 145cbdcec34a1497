import ast

import pytest

from triage.releases.symbols import facts_of


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("def f(a, /, b, c=1, *, d, e=2): ...", ("f", "args 2 3 d")),
        ("class A:\n  def f(self, *rest): ...", ("A.f", "args 1 *")),
        ("if is_ready(1, 2):\n  from x import y", ("y", "guarded is_ready(1,2)")),
        ("try:\n  import x\nexcept ImportError:\n  pass", ("x", "guarded try")),
        ("def f():\n  if a:\n    from other.tools import y", ("f", "uses other.tools y")),
        ("X_MAPPING_NAMES = dict([('gpt', ('A', 'B'))])", ("X_MAPPING_NAMES[gpt]", "value")),
        ("register_template(name='chat')", ("TEMPLATES[chat]", "value")),
        ("@register_loss('focal')\ndef f(): ...", ("[focal]", "value")),
        ("LOSSES = {Kind.mean: 1, 'a': 2, 'b': 3, 'c': 4}", ("[mean]", "value")),
    ],
)
def test_what_is_recorded(text, fact):
    assert fact in facts_of(ast.parse(text), text.split("\n"), "acme/tools.py")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("def f():\n  from acme.tools import y", "uses"),
        ("if TYPE_CHECKING:\n  import x", "guarded"),
        ("X_MAPPING_NAMES = dict([('gpt', ('A', 'B'))])", "[A]"),
        ("SIZES = {'a': 1}", "[a]"),
    ],
)
def test_what_is_not(text, word):
    assert word not in str(facts_of(ast.parse(text), text.split("\n"), "acme/tools.py"))
