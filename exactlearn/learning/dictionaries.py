"""Finite dictionaries of predictors, and the predictors that select from or mix them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from sympy import Add, Basic, Expr, Lambda, Symbol, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Choice, Select
from exactlearn.model.named import Defined
from exactlearn.model.node import Node, Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.reading import read_expression
from exactlearn.numbers.reading import is_list, read_list

from .predictors import Entry, apply, check_unbound, combined, is_randomised, read_predictor


def _read_key(key: Any) -> Expr:
    if isinstance(key, str):
        try:
            return read_expression(key)
        except InvalidModel:
            return Symbol(key)
    number = read_expression(key)
    if not (number.is_number or number.is_Symbol):
        raise InvalidModel(f"a dictionary's keys are numbers or names, and {key} is neither")
    return number


class Dictionary(Node):
    """Finitely many predictors under keys, which are their printed subscripts; a list gets 1..M."""

    is_iterable = _iterable = False  # SymPy must not unpack it

    @guarded
    def __new__(cls, predictors: Mapping[Any, Any] | Iterable[Any]) -> Dictionary:
        if isinstance(predictors, Dictionary):
            return predictors
        if not is_list(predictors) or isinstance(predictors, (set, frozenset)):
            raise InvalidModel("Dictionary takes a list of predictors, or a dict of them by key")
        pairs = predictors.items() if isinstance(predictors, Mapping) else enumerate(predictors, start=1)
        entries = [Entry.make(_read_key(key), read_predictor(f)) for key, f in read_list(pairs, "predictors")]
        if not entries:
            raise InvalidModel("the dictionary is empty: give it at least one predictor")
        if len({entry.args[0] for entry in entries}) < len(entries):
            raise InvalidModel("two of the dictionary's keys are the same number: give each entry its own")
        return cls.make(*entries)

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.args

    @cached_property
    def _by_key(self) -> dict[Basic, Basic]:
        return dict(entry.args for entry in self.entries)

    def keys(self) -> Tuple:
        return Tuple(*self._by_key)

    def items(self) -> list[tuple[Basic, Basic]]:
        return list(self._by_key.items())

    def __len__(self) -> int:
        return len(self.args)

    def __iter__(self) -> Iterator[Basic]:
        """The predictors, in order."""
        return iter(self._by_key.values())

    def __getitem__(self, key: Any) -> Any:
        read = _read_key(key)
        if read not in self._by_key:
            raise InvalidModel(
                f"the dictionary has no key {key}; its keys are {', '.join(map(str, self.keys()))}"
            )
        return self._by_key[read]

    def entry(self, key: Any) -> Entry:
        """The predictor under this key, which derivations write as f_key."""
        return Entry.make(_read_key(key), self[key])

    def notation(self, pen: Pen) -> str:
        return pen.curly(pen.list(self.entries) if len(self) <= 3 else self._abridged(pen))

    def _abridged(self, pen: Pen) -> str:
        return pen(self.entries[0]) + pen.either(", ..., ", r", \ldots, ") + pen(self.entries[-1])

    def _over(self, features: Sequence[Basic], model: Basic) -> Dictionary:
        """Itself, once no entry is found to leave a feature unbound."""
        arguments = {v.name for f in self if isinstance(f, Lambda) for v in f.variables}
        for entry in self.entries:
            check_unbound(entry, features, model, arguments)
        return self

    def for_each_entry(self, values: Any, what: str) -> Tuple:
        if isinstance(values, Mapping):
            keyed = {_read_key(key): value for key, value in values.items()}
            values = [keyed[key] for key in self.keys()] if keyed.keys() == self._by_key.keys() else []
        numbers = Tuple(*map(read_expression, read_list(values, what) if is_list(values) else ()))
        if len(numbers) != len(self):
            raise InvalidModel(f"give {len(self)} {what}, one for each entry: as a list in order, or by key")
        return numbers

    @guarded
    def select(self, index: Any) -> Lambda:
        """The predictor that is the entry whose key is the value of `index`."""
        if isinstance(index, SelectedKey) and index.parts[0].keys() == self.keys():
            scores = index.parts[1]
            return combined(self.entries, lambda values: Choice.assemble(scores, Tuple(*values)))
        key = _read_key(index) if isinstance(index, str) else read_expression(index)
        return combined(self.entries, lambda values: Select.assemble(key, self.keys(), Tuple(*values)))

    @guarded
    def argmin(self, scores: Any) -> SelectedKey:
        """The entry with the least score; ties go to the earliest. As a number, it is that entry's key."""
        numbers = self.for_each_entry(scores, "scores")
        return SelectedKey.make(Choice.assemble(numbers, self.keys()), self, numbers)

    @guarded
    def aggregate(self, weights: Any) -> Lambda:
        """The predictor that is the weighted sum of the entries."""
        numbers = self.for_each_entry(weights, "weights")

        def mix(values: list[Basic]) -> Basic:
            if any(map(is_randomised, values)):
                raise InvalidModel("randomised predictors cannot be added: return a Mixture of their laws")
            return Add(*(weight * value for weight, value in zip(numbers, values, strict=True)))

        return combined(self.entries, mix)


class SelectedKey(Defined, Scalar):
    """The key of the least score, with args (definition, dictionary, scores). It serves as a predictor."""

    meaning = "the key of the least score; ties go to the earliest entry"

    @property
    def as_predictor(self) -> Lambda:
        return self.parts[0].select(self)

    def __call__(self, *features: Any) -> Basic:
        return apply(self.as_predictor, [read_expression(feature) for feature in features])

    def notation(self, pen: Pen) -> str:
        return pen.call("argmin", self.parts[1])
