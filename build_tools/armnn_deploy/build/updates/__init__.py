"""Whether a program that is already in the field can run another model."""
