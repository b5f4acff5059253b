"""The judge of symbolic steps: types, earlier equations, and the questions that go to the prover."""
