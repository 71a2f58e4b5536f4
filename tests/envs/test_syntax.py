import pytest

from aerial.envs.syntax import ON_IMPORT, definitions

# If a later Python parses these into other trees, every stored run would look edited there.
TRICKY = r"""
from . import other
def f(a, /, b=1.0, *rest, c=None, **more) -> int:
    class Inner(Base, metaclass=M): pass
    match a:
        case [1, *_] | {"k": None} | Inner(x=b) if c: return ...
    try: yield f"{a!r:>{b}.{c}f} é{'x'}" "\n" f"{b=}{c:}{{}}", u"s", b"\0", 1e999, -0.0, 2j
    except* ValueError: del a[1:, ::2]
    return [x async for x in other.g() if (y := lambda: x)], f""
"""


def defined(source):
    return definitions(source.encode(), "m.py", "p.m", "p")


def hash_of(source):
    return defined(source)["f"].hash


def test_a_hash_is_the_same_on_every_python():
    assert hash_of(TRICKY) == "d46fb165"


@pytest.mark.parametrize(
    "other",
    [
        'def f(x: int, y: "a" = 1) -> int:\n    """Adds."""\n    return (x\n        + y)  # both',
        "import os\n\n\ndef f(x, y=0x1,):\n    pass\n    return x+y\ndef g(): return 1",
        "type Number = int\ndef f[T: Number](x: T, y: Number = 1):\n    x: Number\n    return x + y",
    ],
)
def test_comments_hints_layout_and_neighbours_do_not_count(other):
    assert hash_of(other) == hash_of("def f(x, y=1): return x + y")


def test_a_hint_counts_only_where_it_makes_a_field():
    assert defined("f: Number = 1") == defined("f = 1")
    assert hash_of("class f:\n    def g(): x: int = 1") == hash_of("class f:\n    def g(): x = 1")
    assert hash_of("class f:\n    x: int = 1") != hash_of("class f:\n    x = 1")


def test_a_type_alias_counts_only_for_the_code_that_reads_it():
    source = "type Size = {}\ndef f(x: Size): pass\nclass Settings:\n    width: Size"
    before, after = defined(source.format("int")), defined(source.format("float"))
    assert [name for name in before if before[name] != after[name]] == ["Size"]
    assert [name for name in before if "p.m.Size" in before[name].uses - {f"p.m.{name}"}] == ["Settings"]


def test_an_import_in_a_function_counts_only_for_that_function():
    inside = defined("def f():\n    from .a import g\n    g()")
    on_top = defined("from .a import g\ndef f(): g()")
    assert inside["f"].hash == on_top["f"].hash
    assert on_top[ON_IMPORT].uses and not inside[ON_IMPORT].uses


def test_every_change_of_meaning_counts():
    sources = [
        *(f"def f(x, y={default}): return x + y" for default in ("1", "1.0", "True", "'1'", "None", "-1")),
        *(
            f"def f(x, y): return {body}"
            for body in ("x - y", "y - x", "x[y:]", "x[:y]", "{**x, y: 1}", "{y: x, **1}")
        ),
        *(f"def f(x): return {body}" for body in ('f"{x}"', 't"{x}"', "[y for y in x]")),
        "def f(x, y): return x < y",
        "def f(x, *, y): return x < y",
        "def f(*, x=1, y): pass",
        "def f(*, x, y=1): pass",
        "@jit(fastmath=True)\ndef f(x, y): return x < y",
        "def f(x):\n    if x: g()\n    h()",
        "def f(x):\n    if x: g(); h()",
        "def f(x):\n    if x: pass\n    else: g(); h()",
        "from a import g\ndef f(): g()",
        "from b import g\ndef f(): g()",
    ]
    assert len(set(map(hash_of, sources))) == len(sources)
