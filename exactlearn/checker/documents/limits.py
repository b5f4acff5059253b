"""How much a document may hold."""

from exactlearn.errors import InvalidModel

MAX_DOCUMENT_BYTES = 50_000_000
MAX_INCLUDE_DEPTH = 20
MAX_INCLUDED_FILES = 2_000
MAX_SEARCHES = 50  # of TeX's search path, each of which starts a process
# One macro call in a formula, with all the calls that it leads to.
MAX_CALL_EXPANSIONS = 2_000
MAX_CALL_CHARACTERS = 200_000
# All the calls of a document: a fixed allowance, and more for each character of its formulas.
EXPANSION_ALLOWANCE = 2_000_000
EXPANSION_PER_CHARACTER = 100
MAX_DEFINITION_CHARACTERS = 5_000
MAX_ARGUMENT_NESTING = 50
MAX_WRAPPER_NESTING = 5
MAX_BLOCK_NESTING = 50
CONTEXT_CHARACTERS = 300


def check_size(size: int, name: str) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise InvalidModel(
            f"{name} is larger than {MAX_DOCUMENT_BYTES // 10**6} MB; "
            "split it, or clear its outputs if it is a notebook"
        )
