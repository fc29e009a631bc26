"""Work out a sum that the answer writes down itself, as in `$45 × 3 days = $135`."""

import ast
import operator
import re
from collections.abc import Callable
from itertools import pairwise

from groundstream.linking.scope import Scopes
from groundstream.values.types import Number
from groundstream.values.units import PERCENT

_EQUALS = re.compile(r"[^\d=+×÷\n]{0,30}(?:=|≈|\\approx)[ *~\\]*")
_OPERATOR = re.compile(r"\\times|[+×÷−]|(?<= )[x*/–-](?= )")
_SIGNS = {"\\times": "*", "×": "*", "x": "*", "÷": "/", "−": "-", "–": "-"}
_RANGE = re.compile(r"\d[-–][$€£]?\d")
_REMARK = re.compile(r"\([^()]*\)")
_STEPS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_MAX_GAP_CHARS = 40
_MAX_TERMS = 20


def written_result(scopes: Scopes, number: Number) -> tuple[float, list[Number]] | None:
    """What the expression before `= number` comes to, and its operands."""
    text, line = scopes.answer.text, scopes.sentence((number.start, number.end))[0]
    before = [own for own in scopes.values_in((line, number.start)) if isinstance(own, Number)][-_MAX_TERMS:]
    if len(before) < 2 or not _EQUALS.fullmatch(text, before[-1].end, number.start):
        return None
    if _RANGE.search(text, before[0].start, number.end + 2):
        return None
    expression, terms = _spelled(before[-1]) + ")" * _brackets(text[before[-1].end : number.start], ")"), [before[-1]]
    for later, earlier in pairwise(reversed(before)):
        gap = _REMARK.sub(" ", text[earlier.end : later.start].replace("**", ""))
        signs = _OPERATOR.findall(gap)
        if len(signs) != 1 or len(gap) > _MAX_GAP_CHARS or "=" in gap or ":" in gap:
            break
        joint = ")" * gap.count(")") + _SIGNS.get(signs[0], signs[0]) + "(" * gap.count("(")
        expression, terms = _spelled(earlier) + joint + expression, [earlier, *terms]
    try:
        opened = "(" * (expression.count(")") - expression.count("("))
        return (_value(ast.parse(opened + expression, mode="eval").body), terms) if len(terms) > 1 else None
    except (SyntaxError, ZeroDivisionError, KeyError):
        return None


def _brackets(gap: str, bracket: str) -> int:
    return _REMARK.sub("", gap).count(bracket)


def _spelled(number: Number) -> str:
    return repr(number.signed_size / (100 if number.unit == PERCENT else 1))


def _value(node: ast.expr) -> float:
    match node:
        case ast.BinOp(left=left, op=step, right=right):
            return _STEPS[type(step)](_value(left), _value(right))
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            return -_value(inner)
        case ast.Constant(value=float() as size):
            return size
    raise KeyError(type(node))
