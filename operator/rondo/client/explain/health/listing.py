"""What `rondo list` shows: every job and Pipeline, and whatever else needs a person."""

from rondo.api.resources import PIPELINES
from rondo.client.catalog import OTHER_KINDS, Catalog
from rondo.client.explain.health.summaries import Summary, summaries, summary


def listing(catalog: Catalog, now: float, patience: float, is_named: bool = False) -> list[Summary]:
    """By name, so that a Pipeline comes before its tasks. What is neither, nor a Backfill, comes last."""
    others = [summary(catalog, kind, key, now, patience) for kind in OTHER_KINDS for key in catalog.keys(kind)]
    pipelines = (each for each in others if each.kind == PIPELINES.kind)
    lines = sorted((*pipelines, *summaries(catalog, now, patience=patience)), key=lambda each: each.key)
    return [*lines, *(each for each in others if (each.trouble or is_named) and each.kind != PIPELINES.kind)]
