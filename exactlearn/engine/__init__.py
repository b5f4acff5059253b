"""The rules that evaluate nouns, and the verbs that apply them. Higher layers import only these names."""

from .boundaries import DEEPEST, Boundary
from .enclosure import enclose
from .finite.columns import Array, Scaled, column_of, concatenate, magnitude, wide_enough
from .finite.extremes import mean_of_greatest
from .finite.program import evaluated
from .finite.table import Table
from .floats import PLACE, by_ball, float_function, numeric_law, to_float
from .integrability import Integrability, MissingHypothesis
from .piecewise import described, pinned, rows_of
from .reference import ImproperLaw, joint_law
from .rules.algebra import IndependentFactors
from .rules.calculus import written_out
from .rules.definitions import CovarianceByMoments
from .rules.enumeration import is_small
from .rules.iterated import DeltaWindow
from .rules.laws import ByValues
from .rules.local_conditions import guarded_parts
from .rules.normal_forms import EngineValues, is_algebraic
from .rules.parameters import Parameters
from .rules.quantiles import UpperQuantileAt, for_each_value
from .search import Search
from .singularities import Case, edges, parameters_of
from .sweeps import Question, at, questions, sweep
from .validity import check_answer, check_consistent, check_samples, require_valid
from .verbs import derive, exact, read_assumptions
