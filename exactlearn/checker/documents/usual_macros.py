"""What a macro means if the document does not define it: the physics package's, and the commonest others."""

from string import ascii_letters, ascii_uppercase

from .arguments import parameters_of
from .definitions import Macro, Table

_GREEK = """
    alpha beta gamma delta epsilon varepsilon zeta theta kappa lambda mu nu xi pi rho sigma tau phi varphi
    chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega
""".split()  # noqa: SIM905
# These often stand for \begin{equation}, \boldsymbol and the like.
_NOT_BOLD = "befimsq"


def _bracketed(left: str, right: str) -> tuple[str, str]:
    return "s r{}", rf"\left{left} #2 \right{right}"


def _operator(name: str, left: str = "(", right: str = ")") -> tuple[str, str]:
    """With braces, its argument is meant to get brackets."""
    return "g", rf"{name}\IfValueT{{#1}}{{\left{left}#1\right{right}}}"


def _derivative(d: str) -> tuple[str, str]:
    order = r"\IfValueT{#2}{^{#2}}"
    mixed = rf"\frac{{{d}^2 #3}}{{{d} #4 {d} #5}}"
    plain = rf"\frac{{{d}{order} \IfValueT{{#4}}{{#3}}}}{{{d} \IfValueTF{{#4}}{{#4}}{{#3}}{order}}}"
    return "s o r{} g g", rf"\IfValueTF{{#5}}{{{mixed}}}{{{plain}}}"


# The names, and then the parameters as \NewDocumentCommand writes them, with the body.
_MEANINGS = {
    "pqty": _bracketed("(", ")"),
    "bqty": _bracketed("[", "]"),
    "Bqty qty": _bracketed(r"\{", r"\}"),
    "vqty abs absolutevalue": _bracketed("|", "|"),
    "norm Norm": _bracketed(r"\|", r"\|"),
    "floor": _bracketed(r"\lfloor", r"\rfloor"),
    "ceil": _bracketed(r"\lceil", r"\rceil"),
    "eval evaluated": _bracketed(".", "|"),
    "expval expectationvalue": _bracketed(r"\langle", r"\rangle"),
    "dd": ("o g", r"\,\mathrm{d}\IfValueT{#1}{^{#1}}\IfValueT{#2}{#2}"),
    "dv derivative": _derivative(r"\mathrm{d}"),
    "pdv partialderivative": _derivative(r"\partial"),
    "vb vectorbold": ("s m", r"\mathbf{#2}"),
    "va vectorarrow": ("s m", r"\vec{#2}"),
    "vu vectorunit": ("s m", r"\hat{\mathbf{#2}}"),
    "bb mb mbf mat mtx vect": ("r{}", r"\mathbf{#1}"),
    "bs": ("r{}", r"\boldsymbol{#1}"),
    "mathchoice": ("m m m m", "#1"),
    "flatfrac": ("m m", r"\frac{#1}{#2}"),
    "pmqty": ("r{}", r"\begin{pmatrix}#1\end{pmatrix}"),
    "bmqty": ("r{}", r"\begin{bmatrix}#1\end{bmatrix}"),
    "vmqty mdet": ("r{}", r"\begin{vmatrix}#1\end{vmatrix}"),
    "qq qqtext": ("s r{}", r"\quad\text{#2}\quad"),
    "vdot dotproduct": ("", r"\cdot"),
    "grad gradient": ("", r"\nabla"),
    "non nn": ("", r"\nonumber"),
    "eps": ("", r"\epsilon"),
    "mleft": ("", r"\left"),
    "mright": ("", r"\right"),
    "cancel bcancel xcancel": ("m", "{#1}"),
    "cancelto": ("m m", "{#2}"),
    "transpose trans tp": ("g", r"\IfValueTF{#1}{{#1}^\top}{\top}"),
    "given": ("", r"\mid"),
    "ip iprod innerproduct": ("r{} g", r"\langle #1 \IfValueT{#2}{, #2} \rangle"),
    "E EE Ex Expect expect expectation": _operator(r"\mathbb{E}", "[", "]"),
    "PP Prob prob probability": _operator(r"\mathbb{P}"),
    "var variance": _operator(r"\operatorname{Var}"),
    "cov": _operator(r"\operatorname{Cov}"),
    "Ind indicator": _operator(r"\mathbb{1}"),
    "Tr tr trace": _operator(r"\operatorname{tr}"),
    "R RR reals Reals": ("", r"\mathbb{R}"),
    **{name: _operator(rf"\operatorname{{{name}}}") for name in ("Var", "Cov", "Corr", "diag", "rank")},
    **{name: ("", rf"\operatorname{{{name}}}") for name in ("argmin", "argmax")},
    **{f"q{word}": ("", rf"\quad\text{{{word}}}\quad") for word in ("and", "or", "if", "for", "since")},
    **{f"b{each}": ("", rf"\mathbf{{{each}}}") for each in ascii_letters if each not in _NOT_BOLD},
    **{f"bf{each}": ("", rf"\mathbf{{{each}}}") for each in ascii_letters},
    **{f"b{each} bf{each}": ("", rf"\boldsymbol{{\{each}}}") for each in _GREEK},
    **{f"bb{each}": ("", rf"\mathbb{{{each}}}") for each in ascii_uppercase},
    **{f"cal{each} c{each}": ("", rf"\mathcal{{{each}}}") for each in ascii_uppercase},
}
# A name with a bracket after it has that meaning before that bracket.
_MEANINGS |= {
    "P( P[ P{": _operator(r"\mathbb{P}"),
    "bs\\": ("m", r"\boldsymbol{#1}"),
    "diff{ dif{": ("r{}", r"\,\mathrm{d}#1"),
    "Exp[ Exp_": ("", r"\mathbb{E}"),
    "V( V[": ("", r"\mathbb{V}"),
    "qty(": ("r()", r"\left( #1 \right)"),
    "qty[": ("r[]", r"\left[ #1 \right]"),
    "qty|": ("r||", r"\left| #1 \right|"),
    "mqty(": ("r()", r"\pmqty{#1}"),
    "mqty[": ("r[]", r"\bmqty{#1}"),
    "mqty|": ("r||", r"\vmqty{#1}"),
}
USUAL: Table = {
    f"\\{name}": Macro(body, parameters_of(specification) or ())
    for names, (specification, body) in _MEANINGS.items()
    for name in names.split()
}
# Before a letter it is a differential; with two arguments it may be a derivative.
USUAL |= {name + mark: Macro(r"\,\mathrm{d}", ()) for name in (r"\diff", r"\dif") for mark in " \\"}
