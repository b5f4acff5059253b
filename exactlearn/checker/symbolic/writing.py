"""A term as LaTeX, for messages."""

from __future__ import annotations

import re

from ..formulas.notations import GREEK
from .terms import HALF, ONE, PARAMETER, UNREAD, Key, Term

_FONTS = {"bold": "mathbf", "script": "mathcal", "blackboard": "mathbb"}
_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_FENCES = {"abs": "|%s|", "inner": r"\langle %s \rangle", "norm": r"\|%s\|"}
_JOINTS = {"multiply": " ", "list": ", ", "and": r" \cap ", "or": r" \cup "}
_TIGHT = ("name", "number", "call", "function", "query", "matrix", "entry")


def _grouped(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


def _bracketed(part: Term, is_base: bool = False) -> str:
    is_loose = part.op not in _TIGHT if is_base else part.op in ("add", "negative")
    return f"({written(part)})" if is_loose else written(part)


def written_name(key: Key, indices: tuple[str, ...] = ()) -> str:
    if key.font == UNREAD:
        return "..."
    text = {"infinity": r"\infty", "iota": "i"}.get(key.stem, key.stem)
    text = "\\" + text if text in GREEK or text == "ell" or key.font == "unknown" else text
    text = rf"\{_FONTS[key.font]}{{{text}}}" if key.font in _FONTS else text
    accent = key.accent.replace("star", "").replace("inverse", "")
    text = rf"\{accent}{{{text}}}" if accent else text
    filling = iter(indices)
    below, _, above = re.sub("#", lambda _: next(filling, "i"), key.tag).partition("^")
    below = below.replace(",", "") if all(len(part) == 1 for part in below.split(",")) else below
    text += (f"_{_grouped(below)}" if below else "") + (f"^{{({above})}}" if above else "")
    return text + "^*" * ("star" in key.accent) + "^{-1}" * ("inverse" in key.accent) + "'" * key.primes


def written(whole: Term) -> str:
    op, label, args, _ = whole
    parts = list(map(written, args))
    match op:
        case "number":
            return str(label if label.denominator < 10 else float(label))
        case "name":
            return written_name(label, tuple(parts))
        case "call" if args[0].label.font == UNREAD:
            return parts[0]
        case "call" if PARAMETER in args[0].label.tag:
            return written(
                whole.with_args([Term("name", args[0].label._replace(tag=parts[-1])), *args[1:-1]])
            )
        case "call":
            asked, given = (parts[1 : label + 1], parts[label + 1 :]) if label else (parts[1:], [])
            return f"{parts[0]}({' | '.join(', '.join(each) for each in (asked, given) if each)})"
        case "add":
            return " + ".join(_bracketed(arg) if arg.op == "add" else written(arg) for arg in args).replace(
                "+ -", "- "
            )
        case "negative":
            return "-" + _bracketed(args[0])
        case "multiply" | "list" | "and" | "or":
            kept = [arg for arg in args if arg != ONE] or args
            text = _JOINTS[op].join(
                parts if op == "list" else map(_bracketed, kept if op == "multiply" else args)
            )
            return re.sub(r"(?<=\d) (?=\d)", r" \\cdot ", text)
        case "divide":
            return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
        case "power" if args[1] == ONE:
            return _bracketed(args[0])
        case "power":
            return (
                rf"\sqrt{{{parts[0]}}}"
                if args[1] == HALF
                else f"{_bracketed(args[0], True)}^{_grouped(parts[1])}"
            )
        case "transpose":
            return _bracketed(args[0], True) + "^T"
        case "function" if label == "norm":
            return _FENCES[label] % parts[0] + ("" if parts[1] == "2" else f"_{_grouped(parts[1])}")
        case "function" if label == "factorial":
            return _bracketed(args[0], True) + "!"
        case "function":
            return _FENCES.get(
                label, rf"\{label}(%s)" if label in ("exp", "log", "Gamma") else f"{label}(%s)"
            ) % ", ".join(parts)
        case "entry":
            return f"({parts[0]})_{{{''.join(parts[1:])}}}"
        case "matrix":
            rows = (" & ".join(parts[start : start + label]) for start in range(0, len(parts), label))
            return "[" + r" \\ ".join(rows) + "]"
        case "over":
            ends = {2: "{0}}}", 3: r"{0} \in {2}}}", 4: "{0}={2}}}^{{{3}}}"}[len(args)]
            return rf"\{label.rstrip('+-')}_{{{ends.format(*parts)} {_bracketed(args[1])}"
        case "integral":
            ends = "".join(f"{mark}{_grouped(end)}" for mark, end in zip("_^", parts[2:], strict=False))
            return rf"\int{ends} {_bracketed(args[1])} \,d{parts[0]}"
        case "at":
            return f"[{parts[1]}]_{{{parts[0]}={parts[2]}}}".replace("·", "u")
        case "derivative":
            return (r"\nabla_{%s} " if label else r"\frac{\partial}{\partial %s} ") % parts[0] + _bracketed(
                args[1]
            )
        case "query":
            return f"{label[0]}({' | '.join(filter(None, parts))})"
        case "relation":
            return f" {_SIGNS.get(label, label)} ".join(parts)
        case "not":
            return _bracketed(args[0], True) + "^c"
    return f"{'1' if op == 'indicator' else op}({', '.join(parts)})"


def listed(parts: list[Term]) -> str:
    *first, last = map(written, parts)
    return f"{', '.join(first)} and {last}" if first else last
