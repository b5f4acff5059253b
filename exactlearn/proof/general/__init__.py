"""Claims about every law, every sample size and every class of functions."""
