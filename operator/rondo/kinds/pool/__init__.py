"""Pools: who holds their slots and who is next. All of it follows from objects that exist, so none is stored."""
