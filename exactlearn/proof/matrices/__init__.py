"""Claims about real matrices of any size, proved through the quadratic form or refuted with a matrix."""
