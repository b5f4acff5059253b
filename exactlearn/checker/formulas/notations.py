r"""The table of notations. A row's class is its shape; it gives a name, the spellings and the meaning.

Cleaning, the splitting of chains, the lexer, the parser and the builder all take their notation from here.
"""

from collections.abc import Callable, Iterable
from typing import NoReturn

import sympy
from sympy import Not, S, erf, erfinv, sqrt

from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.queries import Cov, E, P, Var
from exactlearn.model.reading import is_event

from . import arithmetic, bound_variables, functions
from .arithmetic import add, is_matrix, multiply
from .functions import HYPERBOLIC_BITS, logarithm, of_number, of_several, of_values
from .shapes import (
    Accent,
    Brackets,
    Command,
    Fence,
    Function,
    Infix,
    LargeOperator,
    LetterFunction,
    NamedConstant,
    Notation,
    Postfix,
    Query,
    Role,
    Superscript,
    Syntax,
    Unread,
)
from .tree import Degrees, Division, Dots, Name, Percent, Unreadable

GREEK = frozenset(
    """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi
    chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
    varepsilon vartheta varphi varrho varsigma varkappa
    """.split()  # noqa: SIM905
)
FONT_OF = {
    command: font
    for font, commands in {
        "bold": "mathbf boldsymbol bm pmb bold textbf vec",
        "script": "mathcal mathscr mathfrak",
        "blackboard": "mathbb mathbbm mathds Bbb",
        "upright": "mathrm mathsf mathtt operatorname "
        "text textrm textsf texttt textnormal textup textsc mbox hbox",
        "": "mathit mathnormal mathop textit emph",
    }.items()
    for command in commands.split()
}
TEXTS = "text|textrm|textit|textbf|textsf|texttt|textnormal|textup|textsc|mbox|hbox|emph"
FONTS = "|".join(command for command in FONT_OF if command not in TEXTS.split("|"))


def _relation(name: str, spellings: str) -> Syntax:
    return Syntax(name, spellings, terminal="RELATION", role="sign")


def _circular(name: str, spellings: str, inverse: str = "") -> Function:
    meaning = of_number(getattr(sympy, name))
    return Function(name, spellings, meaning, bare=True, family="circular", inverse=inverse)


def _arc(name: str, spellings: str, domain: tuple[int, int] | None = None) -> Function:
    meaning = of_number(getattr(sympy, name), domain)
    return Function(name, spellings, meaning, bare=True, family="inverse circular")


def _hyperbolic(name: str, inverse: str = "") -> Function:
    meaning = of_number(getattr(sympy, name), bits=HYPERBOLIC_BITS)
    return Function(name, name, meaning, bare=True, inverse=inverse)


def _extreme(name: str, spellings: str, noun: type) -> Function:
    over = LargeOperator(name, "", bound_variables.extreme(noun), "variable")
    return Function(name, spellings, of_several(noun), bare=True, over=over)


def _symbol(stem: str, spellings: str) -> Syntax:
    return Syntax(stem, spellings, lambda: Name(stem))


def _no_value(what: str) -> Callable[..., NoReturn]:
    """The meaning of notation that only the judge of symbolic steps works with."""

    def meaning(*_: object) -> NoReturn:
        raise Unreadable(f"{what} is not worked out")

    return meaning


_FLOOR, _CEILING = of_number(sympy.floor, any_fraction=True), of_number(sympy.ceiling, any_fraction=True)

# A row that the parser also reaches without its spelling, as C(5, 2) reaches \binom, is given a constant.
TABLE: tuple[Notation, ...] = (
    # Functions
    _circular("sin", "sin", "asin"),
    _circular("cos", "cos", "acos"),
    _circular("tan", "tan tg", "atan"),
    _circular("cot", "cot ctg", "acot"),
    _circular("sec", "sec"),
    _circular("csc", "csc cosec"),
    _arc("asin", "arcsin asin", (-1, 1)),
    _arc("acos", "arccos acos", (-1, 1)),
    _arc("atan", "arctan atan arctg"),
    _arc("acot", "arccot acot"),
    _hyperbolic("sinh", "asinh"),
    _hyperbolic("cosh", "acosh"),
    _hyperbolic("tanh", "atanh"),
    _hyperbolic("coth"),
    _hyperbolic("sech"),
    _hyperbolic("csch"),
    Function("asinh", "asinh arsinh", of_number(sympy.asinh), bare=True),
    Function("acosh", "acosh", of_number(sympy.acosh, (1, S.Infinity)), bare=True),
    Function("atanh", "atanh artanh", of_number(sympy.atanh, (-1, 1)), bare=True),
    Function("exp", "exp", of_values(arithmetic.exponential), bare=True),
    Function("ln", "ln Ln", logarithm(S.Exp1), bare=True, family="logarithm"),
    Function("lg", "lg", logarithm(10, 2), bare=True, family="logarithm", ambiguity="lg"),
    Function(
        "log", "log", logarithm(S.Exp1, 2, 10), bare=True, family="logarithm", ambiguity="log", subscript=True
    ),
    Function("sqrt", "sqrt", of_values(arithmetic.root), bare=True),
    Function("erf", "erf", of_number(erf), bare=True, inverse="erfinv"),
    Function("erfinv", "erfinv", of_number(erfinv, (-1, 1))),
    Function("erfc", "erfc", of_number(sympy.erfc, bits=HYPERBOLIC_BITS), bare=True),
    LetterFunction("Phi", "Phi", of_number(lambda x: (1 + erf(x / sqrt(2))) / 2), inverse="Phi^-1"),
    # The word "probit" is no spelling, as some books use it for Phi itself.
    Function("probit", "Phi^-1", of_number(lambda p: sqrt(2) * erfinv(2 * p - 1), (0, 1))),
    Function("logit", "logit", of_number(lambda p: sympy.log(p / (1 - p)), (0, 1)), inverse="expit"),
    Function("expit", "expit invlogit", of_values(lambda x: 1 / (1 + arithmetic.exponential(-x)))),
    LetterFunction("Gamma", "Gamma", of_number(functions.gamma)),
    Function("abs", "abs Abs", of_values(functions.absolute)),
    Function("floor", "floor", _FLOOR),
    Function("ceiling", "ceiling ceil", _CEILING),
    Function("sign", "sign sgn", of_number(sympy.sign, any_fraction=True)),
    Function("factorial", "factorial", of_values(functions.factorial)),
    Function("binomial", "binomial choose comb nCr", of_values(functions.binomial, 2)),
    Function("permutations", "permutations nPr", of_values(functions.permutations, 2)),
    Function("gcd", "gcd", of_several(functions.of_whole_numbers(sympy.igcd)), bare=True),
    Function("lcm", "lcm", of_several(functions.of_whole_numbers(sympy.ilcm)), bare=True),
    DETERMINANT := Function("det", "det", of_values(arithmetic.determinant), bare=True),
    Function("trace", "trace tr Tr", of_values(lambda matrix: arithmetic.square_matrix(matrix).trace())),
    Function("rank", "rank", of_values(functions.rank)),
    _extreme("max", "max Max", Maximum),
    _extreme("sup", "sup", Maximum),
    _extreme("min", "min Min", Minimum),
    _extreme("inf", "inf", Minimum),
    # Other operations
    INFINITY := NamedConstant("infinity", r"\infty oo ∞", lambda builder, tree: S.Infinity),
    ABS := Fence("abs", r"\lvert \rvert", of_values(functions.absolute), role=""),
    NORM := Fence("norm", r"\lVert \rVert", functions.norm, role="", subscript=True),
    FLOOR := Fence("floor", r"\lfloor \rfloor ⌊ ⌋", _FLOOR),
    Fence("ceiling", r"\lceil \rceil ⌈ ⌉", _CEILING),
    INNER := Fence("inner product", r"\langle \rangle ⟨ ⟩", functions.inner_product, subscript=True),
    ROOT := Command("root", r"\sqrt √", of_values(arithmetic.root, 2)),
    BINOMIAL := Command("binomial", r"\binom \dbinom \tbinom", of_values(functions.binomial, 2)),
    PERMUTATIONS := Command("permutations", r"\permutations", of_values(functions.permutations, 2)),
    FACTORIAL := Postfix("factorial", "!", of_values(functions.factorial)),
    Postfix("double_factorial", "!!", of_values(lambda n: functions.factorial(n, 2))),
    PRIME := Postfix("transpose", "' ′ ’", of_values(functions.transpose)),
    Infix("entrywise product", r"\odot ⊙", of_values(functions.entrywise_product, 2)),
    KRONECKER := Infix("Kronecker product", r"\otimes ⊗", _no_value("a Kronecker product")),
    COMPOSITION := Infix("composition", r"\circ ∘", _no_value("a composition or entrywise product")),
    SET_DIFFERENCE := Infix("set difference", r"\setminus \backslash ∖", _no_value("a difference of sets")),
    Superscript("transpose", r"^T ^t \top \intercal ⊤", functions.transpose, is_matrix),
    Superscript("complement", "^c ^C", Not, is_event),
    LargeOperator("sum", r"\sum ∑", bound_variables.series(add)),
    PRODUCT := LargeOperator("prod", r"\prod ∏", bound_variables.series(multiply)),
    LargeOperator("lim", r"\lim", bound_variables.limit, "limit"),
    LargeOperator("argmin", r"\argmin", _no_value("the place of a minimum"), "variable"),
    LargeOperator("argmax", r"\argmax", _no_value("the place of a maximum"), "variable"),
    UNION := LargeOperator("union", r"\bigcup ⋃", _no_value("an indexed union")),
    INTERSECTION := LargeOperator("intersection", r"\bigcap ⋂", _no_value("an indexed intersection")),
    # The letters E, P, V and D are names too, so the parser tells from their place what they are.
    MEAN := Query("E", "", E),
    PROBABILITY := Query("P", "Pr Prob prob", P),
    VARIANCE := Query("Var", "Var var VAR Variance", Var),
    Query("SD", "SD sd Std std", lambda x, given: Var(x, given) ** S.Half),
    Query("Cov", "Cov cov COV", Cov, 2),
    Query("Corr", "Corr corr Cor cor", lambda x, y, a: Cov(x, y, a) / sqrt(Var(x, a) * Var(y, a)), 2),
    # Relations
    _relation("=", r"= == ＝ \eq"),
    _relation("<", r"< ＜ \lt"),
    _relation("<=", r"\le <= ≤ ⩽ ≦ \leq \leqslant \leqq"),
    _relation(">", r"> ＞ \gt"),
    _relation(">=", r"\ge >= ≥ ⩾ ≧ \geq \geqslant \geqq"),
    _relation("!=", r"\ne != =/= ≠ \neq"),
    _relation("in", r"\in in ∈"),
    _relation("notin", r"\notin ∉"),
    _relation("to", r"\to \rightarrow \longrightarrow →"),
    Unread("~=", r"\approx ~= ≈ ≃ ≐ ≒ \simeq \doteq \approxeq \thickapprox \fallingdotseq", role="sign"),
    Unread("~", r"\sim ∼ \thicksim", role="sign"),
    Unread(
        "other",
        r"""
        := =: ::= << >> -> --> <> ≡ ≢ ∋ ⊂ ⊆ ⊃ ⊇ ← ↦ ∝ ≪ ≫ ≔ ≜ ≝ ≟ ≅ ≲ ≳ ≉ ≰ ≱ ≮ ≯
        \equiv \ni \subset \subseteq \subsetneq \supset \supseteq \supsetneq \nsubseteq
        \leftarrow \longleftarrow \gets \mapsto \longmapsto \leadsto
        \rightsquigarrow \nearrow \searrow \uparrow \downarrow \propto \ll \gg \lll \ggg \coloneqq
        \coloneq \eqqcolon \triangleq \cong \asymp \lesssim \gtrsim \lessapprox \gtrapprox \prec \succ
        \preceq \succeq \nleq \ngeq \nless \ngtr \nsim \ncong \lessgtr \gtrless \lneq \gneq \models
        """,
        role="sign",
    ),
    Unread(
        "implication",
        r"""
        => ==> <=> <==> <-> ⇒ ⇔ ⇐ ⟹ ⟺ ⟸ ↔ ∴ \implies \impliedby \iff \Rightarrow \Leftarrow \Leftrightarrow
        \Longrightarrow \Longleftarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow \therefore
        \Downarrow \Updownarrow
        """,
        role="arrow",
    ),
    # The grammar's own marks
    Syntax("+", "+", terminal="SIGN", role="operator"),
    Syntax("-", "- −", terminal="SIGN", role="operator"),
    Syntax("±", r"\pm ±", terminal="SIGN", role="operator"),
    Syntax("∓", r"\mp ∓", terminal="SIGN", role="operator"),
    Syntax("*", r"* \cdot \times \ast × · ⋅ ∗", terminal="TIMES", role="operator"),
    Syntax("*", r"\bullet \cdotp ∙ •", terminal="TIMES"),  # at the start of a row, it marks an item
    Syntax("/", "/ ⁄ ∕", terminal="TIMES", role="operator"),
    Syntax("div", r"\div ÷", Division, terminal="TIMES", role="operator"),
    Syntax("frac", r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", Division, terminal="BINARY"),
    Syntax("over", r"\over", Division, terminal="OVER"),
    Syntax("choose", r"\choose", BINOMIAL.of, terminal="OVER"),
    Syntax("percent", r"% \%", Percent, terminal="POSTFIX"),
    Syntax("degrees", "°", Degrees, terminal="POSTFIX"),
    Syntax("integral", r"\int ∫", terminal="INTEGRAL"),
    NABLA := Syntax("nabla", r"\nabla \bigtriangledown ∇"),
    PARTIAL := Syntax("partial", r"\partial ∂"),
    Syntax("dots", r"\dots \ldots \cdots \dotsb \dotsc \dotsm \vdots \ddots … ⋯ ⋮ ⋱", Dots),
    _symbol("ell", r"\ell ℓ"),
    _symbol("emptyset", r"\emptyset \varnothing ∅"),
    _symbol("dagger", r"\dagger \dag †"),
    *(_symbol(suit, rf"\{suit}suit") for suit in ("heart", "diamond", "club", "spade")),
    Syntax("and", r"\cap ∩", terminal="_AND", role="operator"),
    Syntax("and", r"\wedge \land ∧", terminal="_AND", role="comma"),
    Syntax("and", r"\& and", terminal="_AND"),
    Syntax("or", r"\cup ∪", terminal="_OR", role="operator"),
    Syntax("or", r"\vee \lor or ∨", terminal="_OR", role="comma"),
    Syntax("not", r"\neg \lnot not ¬", terminal="_NOT"),
    Syntax("given", r"\mid given", terminal="_MID"),
    Syntax("comma", ", ，", terminal="_COMMA", role="comma"),
    Syntax("semicolon", "; ；", terminal="_COMMA", role="stop"),
    Syntax("row", r"\\", terminal="_ROW"),
    Brackets("round", "( )"),
    Brackets("square", r"[ ] \lbrack \rbrack"),
    Brackets("curly", r"\{ \} \lbrace \rbrace"),
    Brackets("group", "{ }", role=""),
    Brackets("blank", r"\left.", role=""),
    Accent("bar", r"\bar \overline \widebar"),
    Accent("hat", r"\hat \widehat"),
    Accent("tilde", r"\tilde \widetilde"),
    *(Accent(name, "\\" + name) for name in ("dot", "ddot", "check", "breve")),
    Unread("direct sum", r"\oplus", role="operator"),
    Unread("quantifier", r"\forall \exists \because", role="stop"),
    Unread("gap", r"\quad \qquad \hfill", role="gap"),
)


def by_spelling(rows: Iterable[Notation]) -> dict[str, Notation]:
    return {spelling: row for row in rows for spelling in row.words}


SPELLINGS = by_spelling(TABLE)


def with_role(role: Role) -> dict[str, Notation]:
    """The spellings that have this role, apart from plain words, which may be prose."""
    return {word: row for word, row in SPELLINGS.items() if row.role == role and not word.isalpha()}
