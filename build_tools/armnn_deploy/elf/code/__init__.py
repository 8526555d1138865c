"""Reading machine code: who refers to what, and which constants reach a call."""
