"""Answers to what people ask, from a Catalog. No I/O."""
