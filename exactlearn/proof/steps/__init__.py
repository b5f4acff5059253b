"""The judge of steps: whether one side equals, or bounds, another. `calc` and `prove` both ask it."""
