"""The small faults that are put into a file, one at a time."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import NamedTuple

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.FloorDiv, ast.FloorDiv: ast.Div, ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult, ast.LShift: ast.RShift, ast.RShift: ast.LShift, ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}  # fmt: skip
_LUA_SWAPS = [
    ("==", "~="), ("~=", "=="), (">=", ">"), (" > ", " >= "), (" and ", " or "), (" or ", " and "),
    ("not ", ""), ("(?<=if ).*?(?= then)", "true"), ("(?<=if ).*?(?= then)", "false"),
]  # fmt: skip


class Mutant(NamedTuple):
    line: int
    change: str
    source: str


def of_python(source: str) -> Iterator[Mutant]:
    lines = source.encode().splitlines(keepends=True)
    for node in _nodes(ast.parse(source)):
        assert node.end_lineno
        head = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        tail = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
        for text in _faults(node):
            written = f"({text})" if isinstance(node, ast.expr) else text
            change = f"column {node.col_offset}: {ast.unparse(node)[:70]} → {text[:70]}"
            yield Mutant(node.lineno, change, head.decode() + written + tail.decode())


def of_lua(source: str) -> Iterator[Mutant]:
    """Mutants of the conditions in a file's scripts."""
    for script in re.finditer(r'(?s)(?:Script\(|= )f?(?:""".*?"""|"return .*?")', source):
        for pattern, text in _LUA_SWAPS:
            for found in re.compile(pattern).finditer(source, *script.span()):
                head, tail = source[: found.start()], source[found.end() :]
                change = f"column {len(head) - head.rfind(chr(10)) - 1}: {found[0]} → {text}"
                yield Mutant(head.count("\n") + 1, change, head + text + tail)


def _nodes(parent: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """All but types, assertions and the wording of messages."""
    for field, value in ast.iter_fields(parent):
        for node in value if isinstance(value, list) else [value]:
            if field in ("annotation", "returns") or isinstance(node, ast.Assert | ast.JoinedStr):
                continue
            if isinstance(node, ast.expr | ast.stmt):
                yield node
            if isinstance(node, ast.AST):
                yield from _nodes(node)


def _faults(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value)):
            yield str(value + 1)
        case ast.Name("min" | "max" | "all" | "any" as name):
            yield {"min": "max", "max": "min", "all": "any", "any": "all"}[name]
        case ast.UnaryOp(operand=operand):
            yield ast.unparse(operand)
        case ast.BoolOp(op, values):
            for index in range(len(values)):
                yield ast.unparse(ast.BoolOp(op, values[:index] + values[index + 1 :]))
        case ast.IfExp(_, body, orelse):
            yield from map(ast.unparse, (body, orelse))
        case ast.Compare(ops=ops):
            for index, comparison in enumerate(ops):
                changed = copy.deepcopy(node)
                vars(changed)["ops"][index] = _SWAPS[type(comparison)]()
                yield ast.unparse(changed)
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator) if type(operator) in _SWAPS:
            swapped = copy.copy(node)
            vars(swapped)["op"] = _SWAPS[type(operator)]()
            yield ast.unparse(swapped)
        case ast.Expr(ast.Call() | ast.Await()) | ast.Raise() | ast.Break() | ast.Return(None):
            yield "pass"
        case ast.Assign([ast.Attribute() | ast.Subscript() | ast.Tuple([ast.Attribute(), *_]), *_]):
            yield "pass"
