"""The resources as pydantic models: the one source of the CRDs and the field reference."""
