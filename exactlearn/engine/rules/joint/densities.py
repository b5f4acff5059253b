"""Joint densities: averages against one that the user writes, and that of a tuple of expressions."""

from __future__ import annotations

from sympy import Add, Basic, Mul, S, Tuple

from exactlearn.errors import Undefined
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.distribution import DensityAt
from exactlearn.model.laws.joint import Dirichlet
from exactlearn.model.laws.joint_density import JointDensity
from exactlearn.model.queries import Binder, Expectation, Law, Probability
from exactlearn.model.scope import sources, substitute
from exactlearn.model.structure import inner_nouns, integrand
from exactlearn.model.variables import Seal

from ...integrability import Integrability
from ...piecewise import rows_of
from ..definitions import OwnLaw
from ..delta_elimination import WIDTH
from ..densities import Evidence, by_width, quotient
from ..iterated import DeltaWindow, Iterated
from .family import JointRule, NormalFamily


class ChangeOfMeasure(JointRule):
    """The integral of g f over a region is E[g f / q], at a random point that has the density q on it."""

    applies_to = (Expectation, Probability)
    reason = "the integral against the joint density, as an average over variables that cover its region"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        written = (s for s in reversed(expr.bound) if isinstance(s, Seal) and isinstance(s.law, JointDensity))
        if expr.given or (seal := next(written, None)) is None:
            return None
        point, ratio = seal.law.covering(seal.names, seal.scope)
        body = substitute(integrand(expr), dict(zip(seal.variables, point, strict=True)))
        is_settled = isinstance(expr, (Iterated, Probability)) or Integrability(work.context).holds(expr.body)
        return expr.ask(Iterated if is_settled else Expectation, body * ratio)


class JointDensityAt(Rule):
    """The density of (g, h) at (a, b) is P(g near a, h near b) over the area of the window."""

    applies_to = DensityAt
    reason = "the probability of a window about the point, over its size"
    tidies = True

    @classmethod
    def rewrite(cls, expr: DensityAt, work: Workspace) -> Basic | None:
        law, point = expr.args
        if not isinstance(law, Law) or law.dimension == 1 or law.is_table or sources(point):
            return None
        family = NormalFamily(law)
        is_normal = family.is_everything and all(family.degree(part) <= 1 for part in law.body)
        if is_normal or OwnLaw.right_side(law) is not None or inner_nouns(law) or _has_shares(law):
            return None
        evidence = Evidence.of(law)
        window = Mul(
            *(DeltaWindow.assemble(part - value) for part, value in zip(law.body, point, strict=True))
        )
        top = work.ask(evidence.joint(window))
        bottom = work.ask(evidence.joint(S.One)) * WIDTH ** len(point)
        for row in rows_of(Tuple(top, bottom), work.context):
            above, below = map(by_width, row.values)
            if above and below and min(above) < min(below):
                raise Undefined(f"{law} has mass on a curve or a point, so it has no joint density")
        value, condition = quotient(top, bottom, evidence, work.context)
        work.required += [] if condition is S.true else [condition]
        return value


def _has_shares(law: Law) -> bool:
    """Whether it lists all the shares of a Dirichlet law, whose density leaves one of them out."""
    return any(
        isinstance(seal, Seal) and isinstance(seal.law, Dirichlet) and Add(*law.body) == Add(*seal.variables)
        for seal in law.bound
    )
