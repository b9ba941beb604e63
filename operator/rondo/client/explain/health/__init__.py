"""Whether an object needs a person, and whether an operator attends to it."""
