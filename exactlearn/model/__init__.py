"""The nouns: laws, variables, samples and the questions asked about them."""

from . import operators

operators.install()
