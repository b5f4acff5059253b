"""Words in the prose that bear on a formula. Apart from independence, they only ever raise doubt."""

import re
from collections.abc import Iterator

from ..items import Chain

VAGUE_LAW = "the law may be only an approximation"

# Each cue starts with a letter, so none is tried at the digits and signs of formulas.
_WORD_START = r"(?=[^\W\d])(?<![A-Za-z])"


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(_WORD_START + "(?:" + "|".join(patterns) + ")", re.IGNORECASE)


INTRODUCES = _any(
    r"let\b", r"defin", r"suppose", r"take\b", r"set\b", r"put\b", r"with\b", r"where\b", r"assum", r"given"
)
RENAMES = _any(r"let\b", r"defin", r"now\b", r"instead")
CONCLUDES = _any(r"then\b", r"so\b", r"thus", r"hence", r"therefore", r"we (?:get|have|obtain|find)")
SUPPOSES = _any(
    r"if\b", r"when", r"under\b", r"either", r"case\b", r"null\b", r"hypothes", r"alternative", r"H_"
)
SOLVES = _any(
    r"solv", r"setting", r"equat", r"such that", r"so that", r"want", r"need", r"requir", r"find\b", r"iff\b",
    r"only (?:if|when)", r"whether", r"satisf", r"must\b", r"for which", r"constraint", r"condition\b",
)  # fmt: skip
CONDITIONS = _any(r"given that", r"condition(?:al|ed|ing)", r"knowing", r"posterior")
MATRICES = _any(r"matri[xcz]", r"матриц", r"矩阵")
# The Russian school's Phi is the integral from 0, and a text may define its own.
OTHER_PHI = re.compile(
    r"Laplace(?:'s)? function|[А-я]{4}|[Ll]et \$\\Phi(?:\(\w\))? ?(?:=|\$ be)"
    r"(?![^.]*(?:normal|Gauss|c\.?d\.?f|distribution function|-\\infty|\(Z ?(?:<|\\le)))"
)
APPROXIMATES = _any(
    r"approxim(?!ately\W+\d)", r"asymptot", r"central limit", r"CLT\b", r"simulat", r"monte",
    r"continuity corr", r"näherung", r"aproxim", r"approssim", r"近似", r"приближ",
)  # fmt: skip
EXPANDS = _any(
    r"taylor", r"maclaurin", r"st[ei]rling", r"(?:first|second|third|leading)[- ]order", r"lineari[sz]",
    r"neglect", r"ignoring", r"dropping", r"approximat(?:e|ed|ion|ing)\b", r"for (?:large|small)\b",
)  # fmt: skip
SUPPOSED_OUTRIGHT = re.compile(
    r"\b(?:let|suppose|assume|assuming|such that|so that|for which)\b", re.IGNORECASE
)
DENIES = _any(
    r"contradict", r"absurd", r"impossible", r"no solution", r"(?:is|are) (?:false|not true|never true)",
    r"does not hold", r"widerspruch", r"противореч", r"矛盾",
)  # fmt: skip
OTHER_ARITHMETIC = _any(
    r"mod(?:ulo|ular)?\b", r"base[- ](?:\d|two|eight|sixteen)", r"in binary",
    r"binary (?:addition|arithm|number)", r"octal", r"hexadecimal", r"GF\(", r"finite field",
    r"boolean algebra", r"xor\b", r"mathbb\W*[FZ]\W*_",
)  # fmt: skip
NEW_PROBLEM = re.compile(
    r"\W*(?:worked )?(?:problem|exercise|question|example|aufgabe|exercice|ejercicio)\b", re.I
)
IN_ONE_CASE = re.compile(r"\b(?:if|when|under|given|case)\b[^.]{0,120}?(?:,\s|\bthen\b)", re.IGNORECASE)
FOR_EXAMPLE = _any(r"like\b", r"such as", r"for (?:example|instance)", r"e\.g\.")
SAMPLE = _any(r"independent", r"i\.?i\.?d", r"sample")
ZERO_ELSEWHERE = re.compile(r"(?:\b0|zero)\W{0,4}(?:text\W+)?(?:otherwise|elsewhere)")
_ABOUT = re.compile(
    r"(?:\b(?:about|approximately|roughly|around|nearly|rounded to)\b|\\approx|≈)"
    r"(?:[^\d.,;]{0,24}=)?[\s$\\(~-]{0,6}(\d{0,20}\.\d{1,20})(\s?\\?%)?"
)
ONLY_WORDS = re.compile(r"\s*(?:\\(?:text\w*|mbox|mathrm)\s*\{[^{}]{2,}\}\s*)+")
_OPENS = r"\s*(?:\$|\\\()"
_LOCAL = re.compile(
    rf"\b(?:if|when|whenever|unless|case|under the (?:null|alternative))\b"
    rf"|\b(?:at|for){_OPENS}(?![^$]*\$ *(?:to|be)\b)",
    re.I,
)
_LASTING = re.compile(r"\b(?:let|suppose|assume|take|set|fix|define)\b", re.IGNORECASE)
_PROVISO = re.compile(
    r"[\s$,]*(?:\\[)\]]|\\q?quad|\\text\{|[\s$,])*+(?:if|when|whenever|at|for|under)\b[^=<>]{0,24}[=<>]"
)

_INDEPENDENT = re.compile(
    r"(?=[iuonн独\\⊥⫫])"  # the first characters, which are quicker to look for
    r"(?:ind[eéi]pend|\bi\.?i\.?d\b|unabhängig|onafhankelijk|niezależn|независим|独立|\\perp|⊥|⫫)",
    re.IGNORECASE,
)
_OF_TRIALS = re.compile(
    r"independent(?:ly)?\W+(?:\w+\W+){0,2}?(?:trial|toss|flip|draw|roll|experiment|event|increment)"
    r"|linearly independent|the independent variable\b",
    re.I,
)
_UNSURE = re.compile(
    r"\?|\b(?:not|no|non|nicht|pas|не|whether|conditionally|pairwise|if they|were)\b|n't|不|？", re.I
)
_GIVEN_A_VARIABLE = re.compile(r"independent(?: of \S+)?,? (?:given|conditional on) (?:\$?[A-Z]\b|the class)")
_OTHERS_DEPEND = re.compile(r", (?:and|but|while) [^,]{1,60} depend(?:s|ing)? on\b.*")
_DEPENDENT = _any(r"dependent", r"not (?:\w+ )?independent", r"without replacement", r"correlated")
_OF_A_SECTION = _any(
    *(cue.pattern.removeprefix(_WORD_START) for cue in (_DEPENDENT, APPROXIMATES, OTHER_ARITHMETIC, MATRICES))
)
SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!\.[a-z]\.)(?<!\.\.)(?:\s+|(?=\\end\b|\}\s))")
_FORMULA = re.compile(r"\$\$?([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
_DEFINES = re.compile(r"\s*([A-Z])(?:_\w)?\s*:?=.*[A-Z]")
_LETTER = re.compile(r"\\(?:math\w+|text\w*|operatorname)\s*\{[^{}]{2,}\}|\\([A-Za-z]+)|([A-Za-z])")
_NAME = r"(?:\$|\\\()\s*\\?([A-Za-z]+)\s*(?:\$|\\\))"
_REDEFINES = re.compile(
    rf"\b(?:let|call it|denote by)\s+{_NAME}(?!(?: and \S+)? be independent\.)"
    rf"|{_NAME} (?:be (?!independent\.)|denote\b|represent\b)",
    re.IGNORECASE,
)


def letters_in(formula: str) -> set[str]:
    """The stems of the names in a formula, and some that are none."""
    return {word or letter for word, letter in _LETTER.findall(formula)} - {""}


def independence_statements(prose: str) -> Iterator[set[str]]:
    """For each sentence that says that variables are independent, the names in it; empty if it has none."""
    for sentence in SENTENCE_END.split(prose) if _INDEPENDENT.search(prose) else ():
        sentence = "" if _GIVEN_A_VARIABLE.search(sentence) else _OTHERS_DEPEND.sub("", sentence)
        if _INDEPENDENT.search(_OF_TRIALS.sub("", sentence)) and not _UNSURE.search(
            _FORMULA.sub("", sentence)
        ):
            formulas = ["".join(groups) for groups in _FORMULA.findall(sentence)]
            defined = {found[1] for found in map(_DEFINES.match, formulas[1:]) if found}
            yield (
                letters_in(" ".join(formulas)) - defined
                if formulas
                else set(re.findall(r"\b[B-HJ-Z]\b", sentence))
            )


def squeezed(text: str) -> str:
    return "".join(text.split())


def sentence_before(chain: Chain) -> str:
    return SENTENCE_END.split(chain.before)[-1]


def is_local(chain: Chain) -> bool:
    """Whether the chain is about one case, which "if", "when" or "at" brings in."""
    return bool(chain.case or _LOCAL.search(_LASTING.split(sentence_before(chain))[-1]) or has_proviso(chain))


def has_proviso(chain: Chain) -> bool:
    """Whether a condition follows, as in "... when p = 1"."""
    return bool(_PROVISO.match(chain.after))


def rough_figures(prose: str) -> Iterator[str]:
    """The decimals and percentages that are announced as rounded."""
    return (match[1] + "%" * bool(match[2]) for match in _ABOUT.finditer(prose))


def is_supposed(before: str) -> bool:
    """Whether the formula that follows these words is in an "if" clause, and not yet in its "then"."""
    clause = re.split(r"\bthen\b|[,:;]\s", before)[-1]
    return bool(re.search(r"\b(?:if|when|whenever|suppose|assume|unless)\b", clause, re.IGNORECASE))


def is_provided(before: str) -> bool:
    return is_supposed(before) or bool(re.search(r"\b(?:given|on|for)\b[^,]*$", before, re.IGNORECASE))


def bears_on_section(prose: str) -> bool:
    """One search for the four cues of dependence, approximation, other arithmetic and matrices."""
    return bool(_OF_A_SECTION.search(prose))


def denies_independence(prose: str) -> bool:
    return bool(_DEPENDENT.search(prose))


def redefinitions(prose: str) -> Iterator[tuple[int, str]]:
    """Where the prose alone gives a name a new meaning, as in "let $X$ be the roll"."""
    return ((match.start(), match[1] or match[2]) for match in _REDEFINES.finditer(prose))
