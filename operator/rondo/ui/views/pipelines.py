"""Jobs that are connected by dependencies belong side by side."""

from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS
from rondo.inspection.jobgraph import reachable
from rondo.inspection.ordering import upstream_first
from rondo.inspection.world import World
from rondo.ui.views.scene import Query, Scene


def neighbours(world: World, key: Key) -> list[Key]:
    return [*world.upstreams(key), *world.dependents(key)]


def pipelines(scene: Scene, query: Query) -> list[list[Key]]:
    """Each is upstream first, and includes upstreams that are absent or hidden. Those with dependencies come first.

    `focus` keeps one job, with all that it waits for and all that waits for it.
    """
    world, found, seen = scene.world, [], set[Key]()
    if focus := query.key("focus"):
        scene.job(focus)
        return [_ordered(world, reachable(focus, world.upstreams) | reachable(focus, world.dependents))]
    for key in world.keys(SCHEDULED_JOBS, scene.namespace):
        if key not in seen:
            members = reachable(key, lambda each: neighbours(world, each))
            seen |= members
            found.append(_ordered(world, members))
    return sorted(found, key=lambda members: len(members) == 1)


def _ordered(world: World, members: set[Key]) -> list[Key]:
    if len(members) == 1:
        return list(members)
    # Starting from the last jobs puts each upstream just before the first job that needs it.
    keys = sorted(members, key=lambda key: (bool(world.dependents(key)), key))
    return upstream_first({key: world.upstreams(key) for key in keys})[0]
