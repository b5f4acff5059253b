"""The CPU time of each theorem in the worked examples, and whether its verdict is the text's."""

import time

from sympy.core.cache import clear_cache

from exactlearn.worked_examples import NAMES, load
from exactlearn.worked_examples.results import Theorem

from .measuring import import_everything
from .options import Options, headings, row


def run(_: Options) -> bool:
    import_everything()
    results = (result for name in NAMES for problem in load(name).problems for result in problem.results)
    headings("Theorem", "Verdict", "CPU ms:")
    right = True
    for theorem in (result for result in results if isinstance(result, Theorem)):
        clear_cache()
        start = time.process_time()
        value = theorem.compute()[0]
        row(str(theorem.claim), str(theorem.status(value)), f"{1000 * (time.process_time() - start):.0f}")
        right &= theorem.agrees(value)
    return right
