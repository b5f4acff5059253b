"""A prediction task, and the risks of predictors in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from sympy import Add, Basic, Dummy, Expr, FiniteSet, Integer, Lambda, Tuple

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Choice, Minimum, Select
from exactlearn.model.data.listed import read_data
from exactlearn.model.laws.finite import Dirac
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.named import Defined, ListedAverage
from exactlearn.model.node import Node, Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import E, Law
from exactlearn.model.reading import read_point
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources
from exactlearn.model.table import Table
from exactlearn.numbers.reading import read_list

from . import dictionary_pruning
from .classes.base import InfiniteClass
from .decisions import bayes_loss
from .dictionaries import Dictionary
from .examples import check_sampled, drawn_examples, read_examples, sample
from .linear import SolutionEntry
from .losses import check_outcome, formula_for, incurred, read_loss
from .minimisers import Minimisers
from .predictors import Entry, apply, body_of, check_unbound, known_to, read_predictor, shown
from .rules import assessment, decomposition, fitting, neighbours

_FEW_DRAWS = 3


class Risk(Defined, Scalar):
    text, latex = "R(%s)", r"R\left(%s\right)"
    meaning = "the expected loss on a fresh observation"


class SelectedRisk(Risk):
    meaning = "the data choose the entry, and leave each entry's risk as it is"


class MixedRisk(Risk):
    meaning = "the entries' risks, each weighted by the chance that it is drawn"


class EmpiricalRisk(Defined, Scalar):
    text, latex = "R_%s(%s)", r"\hat{R}_{%s}\left(%s\right)"
    meaning = "the average loss on the data"


class ObservedRisk(ListedAverage, EmpiricalRisk):
    """On listed rows. The last arg holds their losses."""


class OracleRisk(Defined, Scalar):
    text, latex = "R*(%s)", r"R^{*}\left(%s\right)"
    meaning = "the least risk in the dictionary"


class BayesRisk(Defined, Scalar):
    text, latex = "R*", r"{R^{*}}"
    meaning = "the best action for each value of the features"


def _key_scored(score: Basic) -> Basic | None:
    entry = score.parts[1] if isinstance(score, EmpiricalRisk) else None
    return entry.args[0] if isinstance(entry, Entry) else None


class Task(Node):
    """Predicting `Y` from `X` under a loss. `X` is an expression, a tuple of them, or None."""

    @guarded
    def __new__(cls, X: Any, Y: Any, loss: Any) -> Task:
        features = Tuple() if X is None else read_point(X)
        outcome, function = read_point(Y), read_loss(loss)
        check_outcome(function, outcome)
        return cls.make(features if isinstance(features, Tuple) else Tuple(features), outcome, function)

    @property
    def features(self) -> tuple[Expr, ...]:
        return self.args[0].args

    @property
    def outcome(self) -> Basic:
        return self.args[1]

    @property
    def loss(self) -> Lambda:
        return self.args[2]

    def notation(self, pen: Pen) -> str:
        return pen.call("Task", [*self.features, self.outcome, shown(self.loss)])

    def _read_predictor(self, predictor: Any) -> Basic:
        function = read_predictor(predictor)
        check_unbound(function, self.features, self)
        return function

    def _read_dictionary(self, dictionary: Any) -> Dictionary:
        return Dictionary(dictionary)._over(self.features, self)

    def _loss_of(self, predictor: Basic) -> Expr:
        return incurred(formula_for(self.loss, self.outcome), apply(predictor, self.features), self.outcome)

    def loss_at(self, predictor: Basic, features: Iterable[Basic], outcome: Basic) -> Expr:
        """The loss of a predictor on one example."""
        return incurred(self.loss, apply(predictor, list(features)), outcome)

    @guarded
    def risk(self, predictor: Any) -> Expr:
        """The expected loss. For a learning rule it is random: it is taken given the rule's samples."""
        function = self._read_predictor(predictor)
        return self._risk(function, known_to(function))

    def _risk(self, predictor: Basic, known: list[Basic]) -> Expr:
        body = body_of(predictor)
        variables = predictor.variables if isinstance(predictor, Lambda) else ()
        if isinstance(body, Mixture) and body.args[0].free_symbols.isdisjoint(variables):
            actions = [(w, law.args[0] if isinstance(law, Dirac) else law) for w, law in body.components]
            risks = [
                weight * self._risk_of_part(predictor, action, None, known) for weight, action in actions
            ]
            return MixedRisk.make(Add(*risks), shown(predictor))
        selects = isinstance(body, (Select, Choice)) and not isinstance(predictor, Entry)
        if not selects or not body.args[0].free_symbols.isdisjoint(variables):
            return Risk.make(E(self._loss_of(predictor), given=known), shown(predictor))
        keys = body.args[1] if isinstance(body, Select) else map(_key_scored, body.args[0])
        parts = zip(body.options, keys, strict=True)
        risks = [self._risk_of_part(predictor, option, key, known) for option, key in parts]
        return SelectedRisk.make(body.with_options(risks), shown(predictor))

    def _risk_of_part(self, whole: Basic, part: Basic, key: Basic | None, known: list[Basic]) -> Expr:
        varies = isinstance(whole, Lambda) and part.free_symbols.intersection(whole.variables)
        entry = Lambda(whole.signature, part) if varies else part
        # What is given matters to an entry only if the entry or the test point depends on it.
        needed = known if sources(part) or any(not isinstance(k, Sample) for k in known) else []
        return self._risk(entry if key is None else Entry.make(key, entry), needed)

    @guarded
    def empirical_risk(self, predictor: Any, data: Any) -> Expr:
        """The average loss on a `Sample`, or on rows (*features, outcome)."""
        function = self._read_predictor(predictor)
        if isinstance(data, Sample):
            check_sampled(self, data)
            return EmpiricalRisk.make(self._mean_loss(function, data), data, shown(function))
        examples = [(*features, outcome) for features, outcome in read_examples(self, data)]
        distinct = [Tuple(*example, sympify=False) for example in dict.fromkeys(examples)]
        values = dictionary_pruning.losses_at_once(function, self.loss, distinct) or [
            self.loss_at(function, example[:-1], example[-1]) for example in distinct
        ]
        known = {example.args: value for example, value in zip(distinct, values, strict=True)}
        losses = [known[example] for example in examples]
        total = Add(*(loss * times for loss, times in Counter(losses).items()))
        return ObservedRisk.make(
            total / len(losses), Integer(len(losses)), shown(function), Tuple(*losses, sympify=False)
        )

    def _mean_loss(self, predictor: Basic, data: Sample) -> Expr:
        is_fitted = data in sources(predictor) and predictor.has(SolutionEntry)
        if is_fitted and data.n in range(1, _FEW_DRAWS + 1):
            # Written out, the residuals of a fit to few points cancel; inside a mean they cannot.
            return (
                Add(*(self.loss_at(predictor, *example) for example in drawn_examples(self, data))) / data.n
            )
        return data.mean(self._loss_of(predictor))

    def _risks(self, dictionary: Dictionary, given: Iterable[Basic] = ()) -> list[Expr]:
        return [
            self._risk(entry, list(dict.fromkeys([*known_to(entry), *given]))) for entry in dictionary.entries
        ]

    @guarded
    def oracle_risk(self, dictionary: Any, given: Any = None) -> Expr:
        """The least risk of an entry, where the variables in `given` are known."""
        known = [] if given is None else list(given) if isinstance(given, (list, tuple)) else [given]
        if not all(isinstance(part, Basic) for part in known):
            raise InvalidModel(f"given= takes a random variable or a list of them, not {given!r}")
        if isinstance(dictionary, InfiniteClass):
            if known:
                raise NoClosedForm("an infinite class has no oracle given other variables: list a Dictionary")
            return dictionary.oracle_risk(self)
        entries = self._read_dictionary(dictionary)
        kept = dictionary_pruning.under_law(entries, self.loss, [*self.features, self.outcome], bool(known))
        return OracleRisk.make(Minimum(*kept.marked(self._risks(kept.dictionary, known))), entries)

    @guarded
    def oracles(self, dictionary: Any) -> Basic:
        """The set of the keys of the entries whose risk is least."""
        if isinstance(dictionary, InfiniteClass):
            return dictionary.oracles(self)
        entries = self._read_dictionary(dictionary)
        return Minimisers.make(entries.keys(), Tuple(*self._risks(entries)))

    @guarded
    def erm(self, dictionary: Any, data: Any) -> Lambda:
        """The entry with the least empirical risk; ties go to the earliest. A class states its own rule."""
        if isinstance(dictionary, InfiniteClass):
            return dictionary.erm(self, data)
        entries = self._read_dictionary(dictionary)
        if isinstance(data, Sample):
            kept = dictionary_pruning.on_sample(entries, self.loss, [*self.features, self.outcome], data.n)
        else:
            data = read_data(data, "the data")  # an iterator can be read only once
            examples = [Tuple(*features, outcome) for features, outcome in read_examples(self, data)]
            kept = dictionary_pruning.on_rows(entries, self.loss, examples)
        scores = kept.marked(self.empirical_risk(entry, data) for entry in kept.dictionary.entries)
        return kept.dictionary.select(kept.dictionary.argmin(scores))

    @guarded
    def bayes_risk(self, given: Any = None) -> Expr:
        """The least risk of any predictor, where the variables in `given` are known."""
        random = [feature for feature in self.features if sources(feature)]
        return BayesRisk.make(E(bayes_loss(Law(self.outcome, given=[random, given]), self.loss), given))

    @guarded
    def loss_class(self, dictionary: Any) -> Dictionary | InfiniteClass:
        """The dictionary of the entries' losses, as functions of (*features, outcome)."""
        if isinstance(dictionary, InfiniteClass):
            return dictionary.loss_class(self)
        features = [
            Dummy(f"x_{i + 1}" if len(self.features) > 1 else "x", real=True)
            for i in range(len(self.features))
        ]
        outcome = Dummy("y", real=True)
        losses = {
            key: Lambda((*features, outcome), self.loss_at(predictor, features, outcome))
            for key, predictor in self._read_dictionary(dictionary).items()
        }
        return Dictionary(losses)

    def risk_table(self, dictionary: Any, data: Any = None, *, assuming: Any = None) -> Table:
        """A table of each entry's key, predictor and risk, in which those of least risk are marked "oracle".

        With rows of `data`, it also has the empirical risks, and marks "ERM" the entry that `erm` takes.
        """
        if isinstance(dictionary, InfiniteClass):
            raise InvalidModel("an infinite class has no table: list some of its members in a Dictionary")
        entries = self._read_dictionary(dictionary)
        columns: dict[str, Any] = {
            "key": entries.keys(),
            "predictor": map(shown, entries),
            "risk": [exact(self.risk(entry), assuming=assuming) for entry in entries.entries],
        }
        winners = {"oracle": _least(entries, columns["risk"], assuming)}
        if data is not None:
            rows = read_list(data, "rows") if isinstance(data, Iterator) else data
            scores = [exact(self.empirical_risk(entry, rows), assuming=assuming) for entry in entries.entries]
            columns["empirical risk"], winners["ERM"] = scores, _least(entries, scores, assuming)[:1]
        columns["best"] = [
            ", ".join(mark for mark, keys in winners.items() if key in keys) or None for key in columns["key"]
        ]
        notes = [
            f"No {mark} is marked: which entry it is depends on what is unknown or random."
            for mark, keys in winners.items()
            if not keys
        ]
        return Table(columns, zip(*columns.values(), strict=True), notes)

    sample = sample

    bayes_predictor = decomposition.bayes_predictor
    nearest_neighbour = neighbours.nearest_neighbour
    least_squares = fitting.least_squares
    gibbs_weights = fitting.gibbs_weights
    exponential_weights = fitting.exponential_weights
    gibbs = fitting.gibbs

    risk_law = assessment.risk_law
    expected_risk = assessment.expected_risk
    excess_risk = assessment.excess_risk
    expected_excess_risk = assessment.expected_excess_risk
    generalisation_gap = assessment.generalisation_gap
    learning_curve = assessment.learning_curve
    leave_one_out = assessment.leave_one_out

    average_predictor = decomposition.average_predictor
    squared_bias = decomposition.squared_bias
    variance = decomposition.variance
    noise = decomposition.noise


def _least(entries: Dictionary, values: list[Expr], assuming: Any) -> list[Basic]:
    """The keys of the least values, in the dictionary's order; none unless they are always the same."""
    if any(map(sources, values)):
        return []
    try:
        keys = exact(Minimisers.make(entries.keys(), Tuple(*values)), assuming=assuming)
    except NoClosedForm:
        return []
    least = set(keys.args) if isinstance(keys, FiniteSet) else set()
    return [key for key, _ in entries.items() if key in least]
