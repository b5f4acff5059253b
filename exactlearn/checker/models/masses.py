"""Laws that are given by their masses or their density: in a table, or as a formula with its range."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..formulas import Tree, spelling
from ..formulas import tree as nodes
from ..formulas.notations import INFINITY, PROBABILITY
from ..formulas.tree import DOTS, Call, CaseList, Listing, Name, Negative, QueryOf, equated, names_in, stem_of
from ..items import Chain, Table
from . import cues
from .declarations import tree_of
from .domains import domain_of, listed_values

_ZERO = nodes.Numeral("0")
_PROBABILITY = re.compile(r"\W*(?:\\text\w*\W*)?(?:prob(?:ability|\.)?|p\.?m\.?f)\W*", re.IGNORECASE)
_CORNER = re.compile(
    r"\W*([A-Za-z](?:_\w)?)[\s{}]*(?:\\backslash|\\setminus|\\textbackslash|\\\\?)[\s{}]*([A-Za-z](?:_\w)?)\W*"
)
_FUNCTION = r"(?:(density|p\.?d\.?f\b)|mass function|p\.?m\.?f\b|probability function)"
_VARIABLE = r"(?:\$|\\\()([A-Z](?:_\w)?)(?:\$|\\\))"
_OF_VARIABLE = re.compile(rf"{_FUNCTION}[^$]{{0,24}}?\b(?:of|for) (?:[a-z. ]{{0,32}} )?{_VARIABLE}")
_VARIABLE_HAS = re.compile(
    rf"{_VARIABLE}[^$]{{0,80}}?\b(?:has|have|with|having|whose)\b[^$]{{0,40}}?{_FUNCTION}"
)
_OTHER_FUNCTION = re.compile(r"joint|conditional|cumulative|posterior|given (?:that|\$)", re.IGNORECASE)


class Masses(nodes.Tree):
    """A discrete law. Each row has some values, perhaps with dots, and the mass of each."""

    rows: tuple[tuple[tuple[Tree, ...], Tree], ...]
    variable: Name | None = None  # which stands for the value in a mass


def point_mass(tree: Tree | None) -> tuple[Name, Tree] | None:
    """X and x, for P(X = x), p_X(x) or f_X(x)."""
    match tree:
        case QueryOf(notation, None, (event,), ()) if notation is PROBABILITY and equated(event):
            variable, value = equated(event)
            return (variable, value) if isinstance(variable, Name) and variable != value else None
        case Call(Name("p" | "f" | "P", Name() as variable, 0, ""), (value,)) if variable.stem.isupper():
            return variable, value
    return None


def _number(tree: Tree | None) -> Tree | None:
    return None if tree is None or names_in(tree) or nodes.holds(tree, nodes.Dots, Listing) else tree


def _capital(name: Name) -> Name:
    return Name(name.stem.upper(), name.subscript if nodes.is_integer(name.subscript) else None)


def laws_in_table(table: Table) -> Iterator[tuple[tuple[Name, ...], Masses]]:
    """Totals are left out, as is all else without a number at its head: the masses must still total 1."""
    rows = [row for row in table.rows if any(row)]
    if len(rows) < 2 or len({len(row) for row in rows}) > 1:
        return
    if joint := _joint_law(rows):
        yield joint
        return
    for lines in (rows, list(zip(*rows, strict=True))):
        heads = [tree_of(line[0]) for line in lines]
        for place, line in enumerate(lines):
            variable, letter = _whose_masses(line[0], heads[place], heads[:place])
            above = [lines[at] for at in range(place) if heads[at] in (variable, letter)]
            if variable and len(above) == 1:
                cells = zip(above[0][1:], line[1:], strict=True)
                pairs = [(value, tree_of(mass)) for text, mass in cells if (value := _number(tree_of(text)))]
                yield (variable,), Masses(tuple(((value,), mass) for value, mass in pairs if mass))


def _whose_masses(
    text: str, head: Tree | None, earlier: Sequence[Tree | None]
) -> tuple[Name | None, Tree | None]:
    """The variable and the letter for its values, if a line with this head holds masses."""
    if found := point_mass(head):
        return found
    letter = earlier[0] if len(earlier) == 1 and _PROBABILITY.fullmatch(text) else None
    match head:
        case Call(Name("p" | "f", None, 0, ""), (only,)) | QueryOf(_, None, (only,), ()):
            letter = only if not isinstance(head, QueryOf) or head.notation is PROBABILITY else None
    if isinstance(letter, Name) and len(letter.stem) == 1 and not letter.accent:
        return _capital(letter), letter
    return None, None


def _joint_law(rows: Sequence[Sequence[str]]) -> tuple[tuple[Name, ...], Masses] | None:
    """With X \\ Y in the corner, or with X = 0 and Y = 1 at the heads."""
    corner = _CORNER.fullmatch(rows[0][0])
    names, values = [], []
    for axis, heads in enumerate(([row[0] for row in rows[1:]], rows[0][1:]), 1):
        cut = [head.rpartition("=") for head in heads]
        letters = {tree_of(letter) for letter, _, value in cut if letter and _number(tree_of(value))}
        name, *others = letters or [tree_of(corner[axis]) if corner else None]
        if others or not isinstance(name, Name):
            return None
        names.append(_capital(name))
        values.append([_number(tree_of(value)) for _, _, value in cut])
    masses = [
        ((Listing((first, second)),), mass)
        for first, row in zip(values[0], rows[1:], strict=True)
        for second, cell in zip(values[1], row[1:], strict=True)
        if first and second and (mass := tree_of(cell))
    ]
    return (tuple(names), Masses(tuple(masses))) if masses and names[0] != names[1] else None


def whose_formula(chain: Chain, target: Tree | None) -> tuple[Name, Name, bool] | None:
    """For a chain that starts from a mass or a density: whose it is, its letter, and whether it is a mass."""
    if found := point_mass(target):
        is_mass = isinstance(target, QueryOf) or bool(re.search(r"mass|p\.?m\.?f", chain.before))
        return (
            (found[0], found[1], is_mass) if isinstance(found[1], Name) and found[1].stem.islower() else None
        )
    if not (isinstance(target, Call) and stem_of(target.name) in ("f", "p") and len(target.arguments) == 1):
        return None
    before, (letter,) = cues.sentence_before(chain), target.arguments
    if not isinstance(letter, Name) or _OTHER_FUNCTION.search(before):
        return None
    if words := _OF_VARIABLE.search(before):
        density, variable = words.groups()
    elif words := _VARIABLE_HAS.search(before):
        variable, density = words.groups()
    else:
        return None
    name = tree_of(variable)
    return (name, letter, not density) if isinstance(name, Name) else None


def law_of_formula(chain: Chain, formula: Tree, letter: Name, is_mass: bool) -> Tree | None:
    """The engine sees to it that the masses, or the density, total 1."""
    if isinstance(formula, CaseList):
        cases = [case for case in formula.cases if case[0] != _ZERO]
    else:
        domain = domain_of(chain, letter)
        cases = [(formula, domain)] if isinstance(domain, Tree) else []
    rows = [(listed_values(condition, letter) if condition else (), value) for value, condition in cases]
    if rows and all(values for values, _ in rows):
        return Masses(tuple(rows), letter)
    if not cases or is_mass or any(values for values, _ in rows) or nodes.holds(formula, QueryOf):
        return None
    density = formula if isinstance(formula, CaseList) else CaseList((*cases, (_ZERO, None)))
    return Call(Name("Density"), (letter, density, Negative(INFINITY.of()), INFINITY.of()))


def with_mass(old: Masses | None, value: Tree, mass: Tree) -> Masses | None:
    """The masses that have been stated one by one, with one more. A value that comes again starts anew."""
    if _number(value) is None or _number(mass) is None or DOTS in (value, mass):
        return None
    rows = old.rows if old and all(spelling(value) != spelling(each[0]) for each, _ in old.rows) else ()
    return Masses((*rows, ((value,), mass)))
