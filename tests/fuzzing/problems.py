"""Seeded problems, as Python text that both exactlearn and the oracle can run."""

from dataclasses import dataclass, field
from random import Random

# The values at which each parameter is tried, boundaries first.
PARAMETERS = {"p": [0, 1, 0.5], "q": [1, 0, 0.25], "a": [0, 1, -1, 1.5], "n": [1, 2, 3]}
_NUMBERS = {
    "p": ["R(1, 2)", "R(3, 4)"],
    "q": ["R(1, 4)", "R(1, 2)"],
    "a": ["-1", "2", "R(1, 2)"],
    "n": ["2", "3"],
}
_FINITE = ["Bernoulli({p})", "Bernoulli({q})", "Binomial({n}, {p})", "DiscreteUniform(-1, {n})"]
_COUNTABLE = ["Poisson(2 * {q})", "Geometric((1 + {p}) / R(2, 1), start=0)", "Geometric(R(1, 2), start=1)"]
_CONTINUOUS = [
    "Uniform(0, 1)",
    "Uniform(-1, {n})",
    "Exponential(mean={n})",
    "Normal({a}, std=1)",
    "Beta(2, {n})",
]
_CHILDREN = ["Binomial(2, 1 / (1 + {x}**2))", "Bernoulli({p} * Indicator({x} > 0))", "Normal({x}, std=1)"]
_STATISTICS = ["sum({x})", "mean({x})", "max({x})", "min({x})", "draw(1)", "variance({x}, ddof=1)"]


@dataclass
class Problem:
    model: list = field(default_factory=list)
    question: str = ""
    fixed: dict = field(default_factory=dict)  # a condition of probability 0, by the variable's name

    def __str__(self):
        return "; ".join([*self.model, self.question]) + (f", given {self.fixed}" if self.fixed else "")


class _Writer:
    """With `is_aimed`, parameters are symbols, and the forms are those that have caused faults."""

    def __init__(self, seed, is_aimed):
        self.chance, self.is_aimed = Random(seed), is_aimed
        self.pick = self.chance.choice
        self.values = {name: self.pick(numbers) for name, numbers in _NUMBERS.items()}
        self.values |= {name: name for name in self.chance.sample(list(PARAMETERS), 2 * is_aimed)}
        self.problem, self.leaves, self.discrete = Problem(), [], []

    def declare(self, name):
        is_child = bool(self.leaves) and self.chance.random() < 0.2
        has_tail = any(law.partition("(")[0] in str(self.problem) for law in _COUNTABLE)
        law = self.pick(
            _CHILDREN if is_child else self.pick([_FINITE, _CONTINUOUS, _COUNTABLE][: 3 - has_tail])
        )
        written = law.format(x=self.leaves and self.leaves[0], **self.values)
        self.problem.model.append(f'{name} = rv("{name}", {written})')
        is_discrete = law not in _CONTINUOUS and not law.startswith("Normal")
        leaves = [name]
        if name == "Y" and not is_child and law not in _COUNTABLE and self.chance.random() < 0.25:
            self.problem.model.append(f"S = Sample({name}, {self.values['n']})")
            leaves = [f"S.{statistic.format(x=name)}" for statistic in self.chance.sample(_STATISTICS, 2)]
        elif self.is_aimed and not is_discrete and self.chance.random() < 0.3:
            self.problem.fixed[name] = 0.5
        self.leaves += leaves
        self.discrete += leaves if is_discrete else []

    def constant(self):
        return self.pick(["0", "1", "2", "R(1, 2)", f"({self.values['a']})", self.values["a"]])

    def number(self, depth):
        if not depth:
            return self.pick(self.leaves)
        forms = [
            "{x}",
            "({x} + {y})",
            "({x} - {y})",
            "({x} * {y})",
            "({c} * {x})",
            "({x} + {c})",
            "abs({x} - {c})",
        ]
        forms += ["Max({x}, {y})", "Min({x}, {c})", "({z} ** 2)", "Piecewise(({x}, {e}), ({c}, True))"]
        forms += ["(Indicator({e}) * {x})"]
        if self.is_aimed:
            forms += ["sign({x} - {c})", "tail_sum({z})", "tail_integral({z} - {c})"]
            forms += ["floor({z} + {c})", "({a} * {x} + {y})"]
        if self.is_aimed and self.discrete:
            forms += ["({x} / ({d} + {c}))", "({d} * {x} / {d})", "({d} % 2)", "({d} * {z})"]
            forms += ["Piecewise((1 / {d}, {d} != 0), ({x}, True))", "({x} + 1 / {d} - 1 / {d})"]
        parts = {name: self.number(depth - 1) for name in "xy"} | {"z": self.number(0), "e": self.event(0)}
        parts |= {"c": self.constant(), "a": self.values["a"], "d": self.pick(self.discrete or [""])}
        return self.pick(forms).format(**parts)

    def event(self, depth, may_be_null=True):
        relation = self.pick(["<", "<=", ">", ">=", "==", "!="])
        if relation in ("==", "!=") and not may_be_null:
            left = self.pick(self.discrete or [None])
            return f"({left} {relation} {self.constant()})" if left else self.event(depth, may_be_null)
        return f"({self.number(depth)} {relation} {self.constant()})"

    def written(self):
        for name in "XY"[: self.pick([1, 2, 2, 2])]:
            self.declare(name)
        verb, depth = self.pick(["E", "E", "P", "P", "Var"]), self.pick([1, 1, 2])
        body = self.event(depth) if verb == "P" else self.number(depth)
        if verb == "P" and self.chance.random() < 0.3:
            body = f"{body} {self.pick('&|')} {self.pick(['', '~'])}{self.event(0)}"
        given = (
            f", {self.event(self.pick([0, 0, 1]), may_be_null=False)}" if self.chance.random() < 0.3 else ""
        )
        if verb != "P" and not self.problem.fixed and self.chance.random() < 0.2:
            verb += "_by_law"
        self.problem.question = f"{verb}({body}{given})"
        return self.problem


def problem(seed, is_aimed):
    return _Writer(2 * seed + is_aimed, is_aimed).written()
