import pytest

from aerial.envs.syntax import definitions

# Constructs whose trees or dumps differ between Python 3.11, 3.12 and 3.13.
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


def hash_of(source):
    return definitions(source.encode(), "m.py", "p.m", "p")["f"].hash


def test_a_hash_is_the_same_on_every_python():
    assert hash_of(TRICKY) == "d46fb165"


@pytest.mark.parametrize(
    "other",
    [
        'def f(x: int, y: "a" = 1) -> int:\n    """Adds."""\n    return (x\n        + y)  # both',
        "import os\n\n\ndef f(x, y=0x1,):\n    pass\n    return x+y\ndef g(): return 1",
    ],
)
def test_comments_hints_layout_and_neighbours_do_not_count(other):
    assert hash_of(other) == hash_of("def f(x, y=1): return x + y")


def test_every_change_of_meaning_counts():
    sources = [
        *(f"def f(x, y={default}): return x + y" for default in ("1", "1.0", "True", "'1'", "None", "-1")),
        *(
            f"def f(x, y): return {body}"
            for body in ("x - y", "y - x", "x[y:]", "x[:y]", "{**x, y: 1}", "{y: x, **1}")
        ),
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
