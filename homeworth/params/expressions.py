"""Parsing a user's formula. Python's parser gives the tree, and nothing is ever executed."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import cache

from homeworth import limits
from homeworth.errors import HomeworthError

# Each function's number of arguments; None is two or more.
FUNCTIONS = {
    **dict.fromkeys(
        ["abs", "exp", "floor", "log", "log1p", "log10", "round", "sqrt", "year", "month"], 1
    ),
    **dict.fromkeys(["min", "max"]),
    **dict.fromkeys(["clip", "where"], 3),
}
_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.Pow: "**", ast.USub: "negative", ast.UAdd: "positive"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.And: "and", ast.Or: "or", ast.Not: "not"},
}
# As in pandas, these signs are the words, and bind as loosely.
_SIGNS = {"&": " and ", "|": " or ", "~": " not "}
_QUOTED_OR_SIGN = re.compile(r"""`(?:[^`]|``)+`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[&|~\n]""")
_STAND_IN = "_backticked_"


@dataclass(frozen=True)
class ColumnName:
    name: str


@dataclass(frozen=True)
class Operation:
    name: str
    terms: tuple["Term", ...]


Term = Operation | ColumnName | float | str


@cache
def parse(formula: str) -> Term:
    limits.enforce(len(formula), limits.FORMULA_LENGTH, "it", "characters")
    backticked: dict[str, str] = {}

    def as_python(found: re.Match[str]) -> str:
        text, stand_in = found[0], f"{_STAND_IN}{len(backticked)}"
        if not text.startswith("`"):
            return _SIGNS.get(text, text.replace("\n", " "))
        backticked[stand_in] = text[1:-1].replace("``", "`")
        return f" {stand_in} "

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_QUOTED_OR_SIGN.sub(as_python, formula).strip(), mode="eval")
        return _term(tree.body, backticked)
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise HomeworthError(
            f'"{formula}" cannot be read as a formula. Check its brackets, and put backticks '
            "around any name that is not one plain word, as in `Year Built` and `class`."
        ) from None


def columns_in(term: Term) -> list[str]:
    if isinstance(term, Operation):
        return list(dict.fromkeys(name for each in term.terms for name in columns_in(each)))
    return [term.name] if isinstance(term, ColumnName) else []


def _term(node: ast.expr, backticked: dict[str, str]) -> Term:
    def operation(name: str, *nodes: ast.expr) -> Operation:
        return Operation(name, tuple(_term(each, backticked) for each in nodes))

    def comparison(left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Operation:
        if type(sign) in _OPERATORS:
            return operation(_OPERATORS[type(sign)], left, right)
        if not (isinstance(sign, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple)):
            raise HomeworthError('compare with ==, or with a list, as in kind in ["flat", "loft"].')
        among = Operation("or", (0.0, *(operation("==", left, each) for each in right.elts)))
        return among if isinstance(sign, ast.In) else Operation("not", (among,))

    match node:
        case ast.Name(name):
            return ColumnName(backticked.get(name, name))
        case ast.Constant(str(text)):
            return text
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return operation(_OPERATORS[type(sign)], left, right)
        case ast.UnaryOp(sign, operand):
            return operation(_OPERATORS[type(sign)], operand)
        case ast.BoolOp(word, operands):
            return operation(_OPERATORS[type(word)], *operands)
        case ast.Compare(first, signs, rest):
            return Operation("and", (1.0, *map(comparison, [first, *rest], signs, rest)))
        case ast.Call(ast.Name(name), arguments, []):
            _check_call(backticked.get(name, name), len(arguments))
            return operation(backticked.get(name, name), *arguments)
    shown = re.sub(rf"{_STAND_IN}\d+", lambda found: f"`{backticked[found[0]]}`", ast.unparse(node))
    raise HomeworthError(
        f"{shown} is not allowed. A formula has columns, numbers, + - * / **, comparisons and the "
        f"functions {', '.join(FUNCTIONS)}."
    )


def _check_call(name: str, count: int) -> None:
    if name not in FUNCTIONS:
        raise HomeworthError(f"{name} is not a known function. There are {', '.join(FUNCTIONS)}.")
    if count != (FUNCTIONS[name] or max(count, 2)):
        raise HomeworthError(
            f"{name} takes {FUNCTIONS[name] or '2 or more'} arguments; got {count}."
        )
