"""Reads derivatives and gradients. They are taken before any assumption is used."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import sympy
from sympy import Abs, Basic, Dummy, Expr, Integral, S, Sum, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Minimum
from exactlearn.model.matrices import EntrywiseDerivative, Gradient, Hessian, entry_of, primed, typed
from exactlearn.model.node import Noun
from exactlearn.model.scope import substitute

from .derivatives import Differential
from .read_matrices import MatrixReader
from .reader import Scope, reads
from .ring import unsupported
from .scalars import declared
from .terms import Kind, Matrix, Value


class DerivativeReader(MatrixReader):
    def closed_form(self, expr: Expr, moving: Basic) -> Expr:
        """Found with the moving symbol renamed, since an assumption may fix its value."""
        twin = primed(moving)
        question = substitute(expr, {moving: twin})
        bound = {
            s: self.intern(Kind.SYMBOL, s, (), None, **declared(s)).value
            for s in question.free_symbols
            if s.is_Dummy
        }
        is_evaluating, self.is_evaluating = self.is_evaluating, self.ask is not None
        try:
            value = self.node(question, Scope(bound))
        finally:
            self.is_evaluating = is_evaluating
        written = typed(self.write(value) if isinstance(value, Value) else self.write_matrix(value))
        unbounded = (part for part in written.atoms(Sum) if Tuple(*part.limits).has(S.Infinity))
        if any(
            part.has(twin, getattr(twin, "label", twin))
            for part in (*written.atoms(Noun, Integral), *unbounded)
        ):
            raise unsupported(f"the derivative of {expr}")
        return substitute(written, {twin: moving})

    def derivative(self, expr: Expr, variable: Expr) -> Expr:
        if isinstance(variable, (AppliedUndef, sympy.Derivative)):  # as in SymPy's own chain rule
            x = Dummy("x", real=True)
            return sympy.Subs(self.derivative(expr.xreplace({variable: x}), x), x, variable)
        return Differential(variable, self.closed_form)(expr)

    @reads
    def _read_derivative(self, expr: sympy.Derivative | EntrywiseDerivative, scope: Scope) -> Any:
        body, scope = expr.args[0], self._differentiating(expr.args[0], scope)
        for variable, count in expr.args[1:]:
            if not count.is_Integer:
                return self._opaque(expr, scope)
            for _ in range(count):
                body = self.derivative(self._without_derivatives(body), variable)
        return self.node(body, scope)

    def _differentiating(self, function: Expr, scope: Scope) -> Scope:
        """The function must be defined, but a formula for its derivative may divide by more."""
        switches = [kink.args[0] for kink in function.atoms(Abs)]
        switches += [kink.args[0] - kink.args[1] for kink in function.atoms(Relational, Minimum)]
        for switch in (s for s in switches if s.free_symbols and s.free_symbols <= scope.values.keys()):
            if not self.read(switch, scope):
                raise unsupported(f"the derivative of {function} at a kink")
        if not function.has(Noun, Integral):
            with suppress(NoClosedForm):
                self.node(function, scope)
        return scope.binding({}, True)

    def _without_derivatives(self, expr: Expr) -> Expr:
        while isinstance(expr, sympy.Derivative) and all(
            count.is_Integer for _, count in expr.variable_count
        ):
            expr, variables = self._without_derivatives(expr.expr), expr.variables
            for variable in variables:
                expr = self.derivative(expr, variable)
        return expr

    @reads
    def _read_gradient(self, expr: Gradient, scope: Scope) -> Matrix:
        function, variable, point = expr.args
        if point != variable:
            pairs = (
                zip(variable, point, strict=True)
                if isinstance(variable, sympy.MatrixBase)
                else [(variable, point)]
            )
            scope = scope.binding({old: self.node(new, scope) for old, new in pairs})
        scope = self._differentiating(function, scope)
        order = 2 if isinstance(expr, Hessian) else 1
        if isinstance(variable, sympy.MatrixBase):
            rows = [[self.derivative(function, x) for x in row] for row in variable.tolist()]
            rows = [[self.derivative(row[0], x) for x in variable] for row in rows] if order == 2 else rows
            return self.listed([[self.read(entry, scope) for entry in row] for row in rows])

        def slope(row: Expr, column: Expr) -> Expr:
            places = [(row, S.Zero), (column, S.Zero)] if order == 2 else [(row, column)]
            found = function
            for place in places:
                found = self.derivative(found, entry_of(variable, *place))
            return found

        return self._from_entries(expr, slope, scope)

    @reads
    def _read_substitution(self, expr: sympy.Subs, scope: Scope) -> Any:
        values = {old: self.node(new, scope) for old, new in zip(expr.variables, expr.point, strict=True)}
        return self.node(expr.expr, scope.binding(values))
