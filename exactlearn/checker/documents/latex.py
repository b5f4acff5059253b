"""Finds the formulas, headings, directives and included files of a LaTeX source."""

import re
from collections.abc import Iterator

from exactlearn.model.escaping import visible

from .arguments import argument_at
from .definitions import Macro
from .macros import Macros
from .separators import BEGIN, CLOSERS, closing_dollar, environment_end, unclosed
from .source import FILLER, GROUP, Edit, Finder, Mark, Span, directive_in, hole, overwrite

_CODE = (
    "comment|[BL]?[vV]erbatim|lstlisting|minted|alltt|tikzpicture|tikzcd|pspicture|picture|axis|forest|asy"
    "|filecontents|pycode|python|sageblock|sagesilent|Sinput|Soutput|algorithmic"
)
_PROBLEMS = (
    "problem|prob|exercise|exer|exo|ex|question|example|exmp|task|homeworkProblem|aufgabe|exercice|ejercicio"
)
_HIDDEN = re.compile(
    r"%(?P<comment>.*)"
    r"|\\(?:"
    rf"begin\s*\{{(?P<code>(?:{_CODE})\*?)\}}"
    r"|(?P<inline>(?:verb\*?|lstinline(?:\[[^\]\n]{0,200}\])?|mintinline\{\w+\})"
    r"(?:\{[^{}\n]*+\}|(?P<fence>[^\w\s{])[^\n]{0,1000}?(?P=fence))"
    rf"|(?:url|href|Sexpr){GROUP})"
    r"|(?P<alias>(?:let\s*+\\[A-Za-z@]+\s*+=?\s*+|newif\s*+)\\if[A-Za-z@]*)"
    r"|(?P<false>iffalse(?![A-Za-z]))"
    r"|(?P<stop>end\s*\{document\}|(?<![^\n]\\)endinput(?![A-Za-z]))"
    r"|(?P<heading>(?:part|chapter|(?:sub){0,2}section|(?:sub)?paragraph|frametitle)\*?\s*+(?:\[[^\]]{0,200}\])?\{"
    r"|(?:(?:titled|bonus)?question|problem|exercise)(?![A-Za-z}])"
    rf"|begin\s*\{{(?i:{_PROBLEMS})\*?\}})"
    r"|[\\%])"
    r"|\n<<[^\n]{0,500}>>=(?P<chunk>)"
)
_CONDITIONAL = re.compile(r"%.*|\\(?:[A-Za-z@]+\{?|.)")
_OPENER = re.compile(rf"\$\$?|{BEGIN}|\\(?:begin\{{[\w*]++\}}|[A-Za-z]+|.)")
_PACKAGES = re.compile(r"\\(usepackage|documentclass)\s*+(?:\[[^\[\]]*+\])?\s*+\{([^{}]*+)\}")
_PACKAGE_NAME = re.compile(r"[\w./-]++")
_INCLUDE = re.compile(
    r"\\(?P<verb>(?P<two>(?:sub)?(?:import|inputfrom|includefrom))|input|include|subfile(?:include)?"
    rf"|(?:Input)?IfFileExists)(?(two)\*?\s*+(?P<folder>{GROUP}))"
    rf"(?:\s*+(?P<name>{GROUP})|[ \t]++(?P<bare>[\w./-]++))"
)
_WRAPS_FORMULA = re.compile(rf"\s*(?:\\ensuremath\b|{BEGIN})")
_ARGUMENT_AS_FORMULA = re.compile(r"(\$\$?|\\[(\[])\s*+(?:\\displaystyle\s*+)?#([1-9])\s*+(?:\$|\\[)\]])")


def hide(text: str) -> tuple[str, list[Mark]]:
    """The text without its comments and code, and its headings and directives."""
    finder = Finder(text)
    edits: list[Edit] = []
    marks: list[Mark] = []
    position = 0
    while match := _HIDDEN.search(text, position):
        start, position = match.span()
        kind = match.lastgroup
        if kind == "comment":
            marks += directive_in(text, start, position)
        elif kind == "heading":
            marks.append(Mark("heading", start, start))
        elif kind == "code":
            position = finder.find(environment_end(match[kind]), position)[1]
        elif kind == "chunk":
            position = finder.find(r"\n@", position)[1]
        elif kind == "false":
            position = _end_of_false_branch(text, position)
        elif kind == "stop":
            position = len(text)
        if kind in ("comment", "false", "stop"):
            edits.append((start, FILLER * (position - start)))
        elif kind in ("code", "inline", "chunk"):
            edits.append(hole(start, position))
    return overwrite(text, edits), marks


def _end_of_false_branch(text: str, position: int) -> int:
    depth = 0
    for match in _CONDITIONAL.finditer(text, position):
        name = match[0].removesuffix("{")
        if name == r"\fi" or (name == r"\else" and depth == 0):
            if depth == 0:
                return match.start() + len(name)
            depth -= 1
        # Commands such as \ifthenelse take arguments and have no \fi.
        elif match[0].startswith(r"\if") and name != r"\iff" and name == match[0]:
            depth += 1
    return len(text)


def scan(text: str, macros: Macros) -> Iterator[Span | Mark]:
    """The formulas and included files. Definitions are taken in as they are passed."""
    finder = Finder(text)
    position = 0
    while match := _OPENER.search(text, position):
        token = match[0]
        start, position = match.span()
        found: Span | Mark | None = None
        if token == "$":
            end = closing_dollar(text, position, finder)
            found = (
                unclosed(match) if end is None else Span(start, end + 1, position, text[position:end], True)
            )
        elif token in CLOSERS or match["environment"]:
            found = _delimited(text, match, finder)
        elif token == r"\ensuremath" and (argument := argument_at(text, position)):
            body, end = argument
            found = Span(start, end, end - len(body) - (text[end - 1] == "}"), body, True)
        elif command := _INCLUDE.match(text, start) or _PACKAGES.match(text, start):
            found = Mark("include", start, command.end(), command[0])
        elif token in macros.table:
            found = _from_macro(text, match, finder, macros)
        elif end := macros.define(text, start):
            found = Mark("definition", start, end)
        if found:
            # The other arguments of a macro that includes a file may hold formulas.
            position = position if isinstance(found, Mark) and token in macros.table else found.end
            yield found


def includes(text: str) -> Iterator[tuple[str, str, str]]:
    """The command, the folder and the file's name in each inclusion."""
    for found in _INCLUDE.finditer(text):
        folder, name = (
            re.sub(rf'[{{}}"{FILLER}]', "", found[part] or "").strip() for part in ("folder", "name")
        )
        yield found["verb"], visible(folder), visible(name) or found["bare"] or ""


def packages(text: str) -> Iterator[str]:
    """The names of the files that \\usepackage or \\documentclass loads."""
    if found := _PACKAGES.match(text):
        suffix = ".sty" if found[1] == "usepackage" else ".cls"
        yield from (name + suffix for name in _PACKAGE_NAME.findall(found[2]))


def _delimited(text: str, match: re.Match[str], finder: Finder) -> Span | Mark:
    start, inside = match.span()
    if match["environment"]:
        end = finder.find(environment_end(match["environment"]), inside)
        if end[0] == len(text):
            return unclosed(match)
        return Span(start, end[1], start, text[start : end[1]])
    end = finder.find(CLOSERS[match[0]], inside)
    if end[0] >= finder.paragraph_end(inside):
        return unclosed(match)
    return Span(start, end[1], inside, text[inside : end[0]], match[0] == r"\(")


def _arguments(text: str, position: int, macro: Macro) -> Iterator[tuple[str, int] | None]:
    for parameter in macro.parameters:
        found = argument_at(text, position, parameter.opener)
        position = found[1] if found else position
        yield found


def _argument_as_formula(text: str, call: re.Match[str], macro: Macro) -> Span | None:
    """The last argument of a macro such as \\answer, whose body has it between dollars."""
    inner = _ARGUMENT_AS_FORMULA.search(macro.body)
    if inner is None or int(inner[2]) != len(macro.parameters):
        return None
    *_, argument = _arguments(text, call.end(), macro)
    if argument is None:
        return None
    body, end = argument
    return Span(call.start(), end, end - len(body) - (text[end - 1] == "}"), body, inner[1] in ("$", r"\("))


def _from_macro(text: str, match: re.Match[str], finder: Finder, macros: Macros) -> Span | Mark | None:
    """The formula that a macro such as \\beq or \\eq{...} opens, or the inclusion that it stands for."""
    macro = macros.table[match[0]]
    opener = _WRAPS_FORMULA.match(macro.body)
    start, end = match.span()
    if opener is None and not _INCLUDE.search(macro.body):
        return _argument_as_formula(text, match, macro)
    if opener and match[0].startswith(r"\begin{"):
        closer, end = finder.find(environment_end(match[0][7:-1]), end)
        return Span(start, end, start, text[start:end]) if closer < len(text) else unclosed(match)
    if opener and opener["environment"] and r"\end" not in macro.body:
        ending = environment_end(opener["environment"])
        names = [re.escape(name) for name, each in macros.table.items() if re.search(ending, each.body)]
        end = finder.find("|".join([ending, *(name + "(?![A-Za-z])" for name in names)]), end)[1]
        return (
            Span(start, end, start, text[start:end])
            if end <= finder.paragraph_end(start)
            else unclosed(match)
        )
    end = max([end, *(each[1] for each in _arguments(text, end, macro) if each)])
    if opener is None:
        return Mark("include", start, end, text[start:end])
    return Span(start, end, start, text[start:end], not opener["environment"])
