"""Notation with several readings."""

from collections.abc import Mapping
from itertools import islice

from . import tree as nodes
from .shapes import Function, NamedConstant
from .tree import Ambiguous, Application, Degrees, MatrixOf, Name, Numeral, Tree, Unreadable, is_integer, walk

Reading = Mapping[str, int]

READINGS: dict[str, tuple[str, ...]] = {
    "mixed": ("a whole number times a fraction", "a mixed number"),
    "repeating": ("a decimal times a bracket", "a repeating decimal"),
    "square": ("square brackets as brackets", "square brackets as the floor"),
    "log": ("log to base e", "log to base 2", "log to base 10"),
    "lg": ("lg to base 10", "lg to base 2"),
    "slash": ("the whole product after / as the divisor", "only the first factor after / as the divisor"),
    "fraction first": ("a fraction with / times what follows", "all that follows / as the divisor"),
    "slashes": ("a/b/c as (a/b)/c", "a/b/c as a/(b/c)"),
    "script": ("all the digits as the exponent or index", "one digit as the exponent or index, as typeset"),
    "comma": ("a comma between thousands", "a decimal comma"),
    "pair": ("digits round a comma as one number", "digits round a comma as two numbers"),
    "e": ("e as a power of ten", "e as Euler's number"),
    "angle": ("angles in radians", "angles in degrees"),
    "inverse": ("the power -1 as the inverse function", "the power -1 as the reciprocal"),
    "argument": ("the whole product as the function's argument", "only the first factor as the argument"),
    "divided argument": ("the function's value as divided", "the function's argument as divided"),
    "raised argument": ("the power of the function's value", "the power of the function's argument"),
    "moment": ("the mean of the power", "the power of the mean"),
    "raised mean": ("the power of the mean", "the mean of the power"),
    "bar": ("the limits as those of the whole sum", "the limits as those of the last term"),
    "superscript": ("a superscript in brackets as an index", "a superscript in brackets as an exponent"),
    "entry": ("an entry of the inverse or transpose", "the inverse or transpose of an entry"),
    "later terms": (
        "later terms with the index as inside its operator",
        "an operator as ending with its term",
    ),
    "product": ("a product as ending with its index", "a product as taking all the factors after it"),
    "long product": ("a product as taking all the factors after it", "a product as ending with its index"),
    "first index": ("an index as starting at 1", "an index as starting at 0"),
    "two indices": ("a sum as over both indices", "a sum as over the first index alone"),
    "derivative": ("the derivative of the whole product", "the derivative of the first factor"),
    "gradient": ("the derivative of the first factor", "the derivative of the whole product"),
    "point": ("a bracket after a derivative as its point", "a bracket after a derivative as a factor"),
    "mean": ("the mean of the whole product", "the mean of the first bracket"),
    "column": ("two stacked numbers as a vector", "two stacked numbers as a binomial coefficient"),
}

# The options of a choice share their parts, so nested choices double the work of every walk.
MAX_CHOICE_NODES = 20_000


def choice(ambiguity: str, *options: Tree) -> Tree:
    if len(options) == 1:
        return options[0]
    tree = Ambiguous(ambiguity, options)
    if next(islice(walk(tree), MAX_CHOICE_NODES, None), None):
        raise Unreadable("too much of it can be read in several ways")
    return tree


def chosen(tree: Tree, reading: Reading) -> Tree:
    while isinstance(tree, Ambiguous):
        tree = tree.options[reading.get(tree.ambiguity, 0)]
    return tree


def may_be_in_degrees(function: Application) -> bool:
    """An angle that is a bare number has no sign of its unit."""
    row = function.notation
    if not (isinstance(row, Function) and row.family in ("circular", "inverse circular")):
        return False
    parts = [part for argument in function.operands for part in walk(argument)]
    if any(
        isinstance(part, (Name, Degrees)) or nodes.has_shape(part, Function, NamedConstant) for part in parts
    ):
        return False
    return row.name == "acos" or any(isinstance(part, Numeral) and part.text != "0" for part in parts)


def may_be_binomial(matrix: MatrixOf) -> bool:
    match matrix.rows:
        case ((top,), (bottom,)):
            return is_integer(top) and is_integer(bottom) and not nodes.is_smaller(top, bottom)
    return False


def ambiguities(tree: Tree) -> frozenset[str]:
    """The notations in the tree whose readings differ."""
    found, matrices = set(), []
    for part in walk(tree):
        if isinstance(part, Ambiguous):
            found.add(part.ambiguity)
        elif isinstance(part, MatrixOf):
            matrices.append(part)
        elif isinstance(part, Application) and isinstance(part.notation, Function):
            if part.notation.ambiguity and part.subscript is None:
                found.add(part.notation.ambiguity)
            elif may_be_in_degrees(part):
                found.add("angle")
    if matrices and all(map(may_be_binomial, matrices)):
        found.add("column")
    return frozenset(found)
