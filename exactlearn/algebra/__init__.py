"""Normal forms for sums, matrices, derivatives and expectations of any size. See docs/architecture.md."""

from .assumptions import equations_of
from .equations import Algebra, Ask, Setting
from .quantifiers import general_symbols

__all__ = ["Algebra", "Ask", "Setting", "equations_of", "general_symbols"]
