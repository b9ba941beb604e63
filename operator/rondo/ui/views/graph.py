"""The jobs as boxes, and their dependencies as arrows that bear the rules."""

from itertools import islice, pairwise
from textwrap import wrap

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.client.catalog import Catalog
from rondo.client.explain.graph import Edge, JobNode, job_graph, reachable
from rondo.client.explain.health.summaries import summaries
from rondo.kinds.scheduledjob.dependencies.graph import permits
from rondo.ui.views.families import families, neighbours
from rondo.ui.views.folding import Folding
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.layout import Box, arrange
from rondo.ui.views.overview import headline

MAX_DRAWN = 100
"""Jobs on a page, and so in one drawing."""

_JOB_SIZE = 176, 56
_LINE_LENGTH, _LETTER_WIDTH, _LINE_HEIGHT = 20, 6, 14
_ABSENT: dict[str, str] = {Reason.HIDDEN: "you may not read it", Reason.NOT_FOUND: "no such job"}


def graph(inputs: ViewInputs, query: Query) -> Json:
    catalog = inputs.catalog
    jobs = {job.key: headline(job) for job in summaries(catalog, inputs.now) if job.kind == SCHEDULED_JOBS.kind}
    folding = Folding(inputs, query)
    for node, (key, tasks) in folding.pipelines().items():
        jobs[node] = headline(inputs.summary(PIPELINES, key)) | {"tasks": tasks}
    troubled = {key for key, job in jobs.items() if job["group"] == "trouble"}
    found = [members for members in families(inputs, query, folding) if any(map(query.admits, members))]
    found.sort(key=lambda members: (len(members) == 1, troubled.isdisjoint(members)))
    shown, paging = query.page_of(_pages(found), 1)

    whole = job_graph(catalog)
    nodes = {node.key: jobs.get(node.key, {}) | _node(node, catalog) for node in whole.nodes}
    nodes |= {node: jobs[node] for node in folding.pipelines()}
    for key in filter(query.admits, nodes) if query.text("q") else ():
        nodes[key] |= {"isMatch": True}
    drawings, singles = [], []
    for members in shown[0] if shown else ():
        centre = query.key("focus") or min(members, key=lambda key: (not query.admits(key), key not in troubled))
        kept = _nearest(folding, centre, set(members))
        if edges := _folded(whole.edges, folding, kept):
            drawing = _draw([key for key in members if key in kept], edges, nodes, catalog)
            drawings.append(drawing | {"leftOut": len(members) - len(kept), "centre": centre.name})
        else:
            singles.append(nodes[members[0]])
    paging["matching"] = sum(map(len, found))
    more = {"hasPipelines": folding.has_pipelines, "namespaces": inputs.namespaces(), **paging}
    return {"pipelines": drawings, "singles": singles, **more}


def _folded(edges: list[Edge], folding: Folding, kept: set[Key]) -> dict[Edge, Edge]:
    """The edges between the kept nodes, each with a dependency that it stands for."""
    found = {}
    for edge in edges:
        upstream, downstream = folding.node_of(edge.upstream), folding.node_of(edge.downstream)
        if upstream in kept and downstream in kept and (upstream != downstream or upstream == edge.upstream):
            found[Edge(upstream, downstream, edge.rule)] = edge
    return found


def _pages(found: list[list[Key]]) -> list[list[list[Key]]]:
    pages: list[list[list[Key]]] = []
    room = 0
    for members in found:
        if len(members) > room:
            pages.append([])
            room = MAX_DRAWN
        pages[-1].append(members)
        room -= len(members)
    return pages


def _nearest(folding: Folding, centre: Key, members: set[Key]) -> set[Key]:
    found = reachable(centre, lambda key: [each for each in neighbours(folding, key) if each in members])
    return set(islice(found, MAX_DRAWN))


def _node(node: JobNode, catalog: Catalog) -> Json:
    if catalog.scheduled(node.key):
        return {"period": node.period}
    absent = "not in the manifests" if catalog.from_files else _ABSENT[node.problem]
    absent = "is a ContinuousJob" if catalog.is_continuous(node.key) else absent
    return {**node.key._asdict(), "state": node.problem, "shape": node.problem, "absent": absent}


def _draw(keys: list[Key], edges: dict[Edge, Edge], nodes: dict[Key, Json], catalog: Catalog) -> Json:
    """Jobs take the even columns and rules the odd ones. Long arrows from one job share a lane."""
    boxes = {key: Box(2 * level, *_JOB_SIZE) for key, level in _levels(keys, list(edges)).items()}
    lanes: dict[tuple[Key, int], Box] = {}
    routes = []
    for (upstream, downstream, rule), real in edges.items():
        start, end = boxes[upstream].column, boxes[downstream].column
        problem = nodes[upstream].get("absent") or _refusal(catalog, real.upstream, real.downstream)
        if start >= end and real.upstream in catalog.cycle(real.downstream):
            problem = "closes a cycle"
        lines = [*_lines(rule), *wrap(problem or "", _LINE_LENGTH)]
        # The arrow that closes a loop runs from right to left, in a lane of its own.
        step = -1 if start > end else 1
        label = Box(end - step, _width(lines), len(lines) * _LINE_HEIGHT + 8)
        between = range(start + step, label.column, step)
        lane = [lanes.setdefault((upstream, column), Box(column, 0, 2)) for column in between]
        route = [boxes[upstream], *lane, label, boxes[downstream]]
        for left, right in pairwise(route[::step]):
            left.lead_to(right)
        routes.append((route, lines, problem))
    width, height = arrange([*boxes.values(), *lanes.values(), *(route[-2] for route, *_ in routes)])
    arrows = [
        {
            "upstream": str(edge.upstream),
            "downstream": str(edge.downstream),
            "rule": edge.rule,
            "lines": lines,
            "labelWidth": _width(lines),
            "route": [_place(box) for box in route],
            "isBroken": problem is not None,
            "problem": problem,
        }
        for edge, (route, lines, problem) in zip(edges, routes, strict=True)
    ]
    placed = [nodes[key] | _place(box) for key, box in boxes.items()]
    return {"nodes": placed, "edges": arrows, "width": width, "height": height}


def _refusal(catalog: Catalog, upstream: Key, downstream: Key) -> str | None:
    allowed = (catalog.body(SCHEDULED_JOBS, upstream) or {}).get("spec", {}).get("allowDependentsFrom", ())
    return None if permits(upstream, allowed, downstream) else "not allowed by allowDependentsFrom"


def _levels(keys: list[Key], edges: list[Edge]) -> dict[Key, int]:
    """Each job just left of the first that needs it. `keys` are upstream first, but for the edges of loops."""
    place = {key: index for index, key in enumerate(keys)}
    forward = sorted((place[up], place[down]) for up, down, _ in edges if place[up] < place[down])
    levels = [0] * len(keys)
    for up, down in forward:
        levels[down] = max(levels[down], levels[up] + 1)
    latest: dict[int, int] = {}
    for up, down in reversed(forward):
        levels[up] = latest[up] = min(latest.get(up, len(keys)), levels[down] - 1)
    return dict(zip(keys, levels, strict=True))


def _lines(rule: str) -> list[str]:
    name, _, rest = rule.replace(": all of", ",", 1).partition(", ")
    return [name, *(line for part in rest.split(", ") for line in wrap(part, _LINE_LENGTH))]


def _width(lines: list[str]) -> int:
    return max(map(len, lines)) * _LETTER_WIDTH + 16


def _place(box: Box) -> Json:
    return {"x": box.x, "y": box.y, "width": box.width, "height": box.height}
