"""The fastest other runtimes, to measure against. They are never linked into a product."""
