"""Jobs in the order of their dependencies. Nothing recurses, so a chain may be of any depth."""

from collections.abc import Iterable, Mapping

from rondo.api.names import Key

_SHOWN_MEMBERS = 8


def upstream_first(upstreams: Mapping[Key, Iterable[Key]]) -> tuple[list[Key], list[list[Key]]]:
    """All jobs, each after its upstreams unless a cycle forbids it, and at least one cycle of every tangle.

    In a cycle each job depends on the next, and the last on the first. Upstreams that are not keys are passed over.
    """
    done: dict[Key, None] = {}
    cycles: list[list[Key]] = []
    for root in upstreams:
        path, depth, rest = [root], {root: 0}, [iter(upstreams[root])]
        reported = [-1]  # for each step of the path, the deepest step so far that is in a reported cycle
        while path and root not in done:
            following = next((key for key in rest[-1] if key in upstreams and key not in done), None)
            if following is None:
                done[path.pop()] = None
                rest.pop()
                reported.pop()
            elif following not in depth:
                depth[following] = len(path)
                path.append(following)
                rest.append(iter(upstreams[following]))
                reported.append(reported[-1])
            elif depth[following] > reported[-1]:
                cycles.append(path[depth[following] :])
                reported[depth[following] :] = range(depth[following], len(path))
    return list(done), cycles


def describe_cycle(cycle: list[Key]) -> str:
    names = [key.name if key.namespace == cycle[0].namespace else str(key) for key in cycle[:_SHOWN_MEMBERS]]
    if len(cycle) > _SHOWN_MEMBERS:
        names.append(f"({len(cycle) - _SHOWN_MEMBERS} more)")
    return " -> ".join([*names, names[0]])
