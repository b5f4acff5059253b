"""Writes reference.md from the docstrings of the public names: `make reference`."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import exactlearn as el
from exactlearn.model.distribution import Distribution

PAGE = Path(__file__).with_name("reference.md")
HEAD = "# Reference\n\nEvery public name. `make reference` writes this page from the docstrings."
# A name goes under the heading of the longest of these that begins its module's name.
HEADINGS = {
    "engine": "Verbs",
    "proof.verb": "Verbs",
    "proof.calc": "Verbs",
    "checker": "Verbs",
    "simulation.verb": "Verbs",
    "limits.budget": "Verbs",
    "model": "Variables, samples and questions",
    "model.laws": "Laws",
    "interop": "Laws",
    "model.matrices": "Matrices of any size",
    "model.data": "Data",
    "kernel": "Results",
    "model.table": "Results",
    "proof.verdict": "Results",
    "simulation": "Results",
    "learning": "Learning",
    "learning.ridge": "Ridge regression",
    "learning.linear": "Ridge regression",
    "learning.decisions": "Decisions",
    "learning.games": "Decisions",
    "learning.classes": "Classes and capacity",
    "learning.processes": "Classes and capacity",
    "learning.bounds": "Bounds",
    "proof": "Claims",
    "model.matrix_statements": "Claims",
    "model.sigma": "Claims",
    "model.unknown_functions": "Claims",
    "plots": "Plots",
    "": "Notebooks and LaTeX notes",
    "errors": "Errors",
    "extras": "Errors",
    "numbers.matrices": "Errors",
}


def _heading(thing: Any) -> str:
    module = thing.__module__.removeprefix("exactlearn.")
    return HEADINGS[max((start for start in HEADINGS if module.startswith(start)), key=len)]


def _call(name: str, thing: Any, skipped: int = 0) -> str:
    if isinstance(thing, property) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return name
    parameters = list(inspect.signature(thing).parameters.values())[skipped:]
    return f"{name}{inspect.Signature([each.replace(annotation=each.empty) for each in parameters])}"


def _words(thing: Any) -> str:
    """The docstring, kept from being taken for emphasis or HTML outside its code spans."""
    pieces = inspect.cleandoc(thing.__doc__).split("`")
    pieces[::2] = [re.sub(r"[*\\]|<(?=\w)|(?<=\])\(", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def _methods(kind: type, used: set[str]) -> Iterator[str]:
    for name, method in vars(kind).items():
        if name in used and (inspect.isroutine(method) or isinstance(method, property)) and method.__doc__:
            call = _call(name, getattr(kind, name), skipped=inspect.isfunction(method))
            yield f"- `.{call}`: {' '.join(_words(method).split())}"


def written() -> str:
    # The rules call many methods that users do not. Those that the manual names are the public ones.
    manual = "".join(page.read_text("utf-8") for page in PAGE.parent.glob("*.md") if page != PAGE)
    used = set(re.findall(r"[.`]([a-z]\w*)[(`\s]", manual)) - set(dir(el))
    sections: dict[str, list[str]] = defaultdict(list, {heading: [] for heading in HEADINGS.values()})
    sections["Laws"] += ["### Every law", "\n".join(_methods(Distribution, used))]
    for name in sorted(dir(el), key=str.lower):
        thing = getattr(el, name)
        if inspect.isclass(thing) or inspect.isfunction(thing):
            methods = "\n".join(_methods(thing, used)) if inspect.isclass(thing) else ""
            sections[_heading(thing)] += [f"### `{_call(name, thing)}`", _words(thing), methods]
        else:
            sections["Learning"] += [f"### `{name}`", f"The loss `{thing}`."]
    blocks = [block for heading, entries in sections.items() for block in (f"## {heading}", *entries)]
    return "\n\n".join(filter(None, [HEAD, *blocks])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(written(), "utf-8")
