"""After the faults: mend every spec, end every lifetime, and repair what instances wait for until none is left."""

import asyncio
from collections import Counter, defaultdict

from rondo.api.base import format_instant, parse_instant
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, JOBS, PODS, POOLS, SCHEDULED_JOBS
from tests.simulation.cluster import condition_of, deleting, ended, result_of
from tests.simulation.evidence import Violation
from tests.simulation.scenario import NEVER
from tests.simulation.views import upstream_of

_MOST_REPAIRS = 8  # of one upstream; beyond that its dependents stop insisting
_MOST_REPEATS = 8  # of the repair of one instance
_PATIENCE = 3000  # looks at a cluster that does not come to rest


async def repair(world):
    users, cluster = world.users, world.cluster
    users.remove_approvals()
    for key in users.streams:
        users.edit(CONTINUOUS_JOBS, key, suspend=True, suspendPolicy="Stop")
    await come_to_rest(world)
    users.create_missing()
    for key in users.pools:
        users.edit(POOLS, key, **world.scenario.pool())
    end = int(world.now())
    for key in users.jobs:
        _mend(world, key, end)
    for key in users.streams:
        users.edit(CONTINUOUS_JOBS, key, suspend=True, suspendPolicy="Stop")
    for key, backfill in list(cluster.objects[BACKFILLS].items()):
        is_incomplete = condition_of(backfill, "Accepted").get("reason") == "RepairIncomplete"
        if is_incomplete or (
            parse_instant(backfill["spec"]["to"]) > end and backfill["status"].get("phase") != "Complete"
        ):
            users.delete(BACKFILLS, key)
        else:
            users.edit(BACKFILLS, key, suspend=False)
    repaired = Counter()
    while True:
        await come_to_rest(world)
        version = cluster.version
        left = [found for key in users.jobs for found in _unblock(world, world.oracle.view(key), repaired)]
        if cluster.version == version:
            break
    left += [
        key for key, one in cluster.objects[BACKFILLS].items() if one["status"]["phase"] not in ("Complete", "Failed")
    ]
    left += [key for key in users.jobs if world.oracle.view(key).condition("Ready")["status"] != "True"]
    if left:
        raise Violation(
            "lost",
            f"all is repaired, but these are unended or not Ready: {', '.join(map(str, left[:5]))}",
        )


async def come_to_rest(world):
    """Wait until nothing runs and the operator has nothing in hand."""
    objects = world.cluster.objects
    for look in range(_PATIENCE):
        await asyncio.sleep(min(1.07**look, world.scenario.tick / 4) if look < 300 else world.scenario.tick / 4)
        going = any(deleting(body) for bodies in objects.values() for body in bodies.values())
        busy = going or not all(map(result_of, objects[JOBS].values())) or not all(map(ended, objects[PODS].values()))
        active = (one for job in objects[SCHEDULED_JOBS].values() for one in job["status"].get("active", ()))
        busy = busy or any(
            parse_instant(one["nextTryTime"]) > world.now() - 2 for one in active if "nextTryTime" in one
        )
        # A full quota can outlast the faults, and the operator then tries again by a timer.
        busy = busy or any("refusal" in job["status"] for job in objects[SCHEDULED_JOBS].values())
        if world.calm and not world.in_flight:
            if not busy or look % 20 == 19:
                world.oracle.check_at_rest()
            if not busy:
                return
    raise Violation("quiet", "the cluster does not come to rest")


def _mend(world, key, end):
    users, spec = world.users, world.oracle.view(key).spec
    earlier = users.jobs[: users.jobs.index(key)]
    started = "startAt" in spec and parse_instant(spec["startAt"]) < end
    users.edit(
        SCHEDULED_JOBS,
        key,
        **(world.scenario.timing() if spec["schedule"] == NEVER else {}),
        **({} if started else {"startAt": None}),
        endAt=min(format_instant(end), spec.get("endAt", "9")),
        suspend=False,
        allowDependentsFrom=["*"],
        dependsOn=[dependency for dependency in spec["dependsOn"] if upstream_of(dependency) in earlier],
        jobTemplate=world.scenario.job_template(),
    )


def _unblock(world, view, repaired):
    """Repair what a job's instances wait for. Returns the instances that have not ended."""
    waiting = [(planned, False) for planned in view.unstarted(world.now())]
    waiting += [(planned, True) for owed in view.owed.values() for planned in sorted(owed)]
    repairs, held = defaultdict(set), view.condition("Ready")["status"] != "True"
    for planned, backfill in waiting:
        for dependency, ruling in world.oracle.rulings(view, planned, backfill):
            held |= ruling.word == "Hold"
            repairs[upstream_of(dependency)].update(ruling.to_repair)
        if (before := world.oracle.previous(view, planned)) and view.standing(before) != "None":
            repairs[view.key].add(before)

    dependencies = view.spec["dependsOn"]
    if held:
        # All that can still be wrong is a pair of periods that Traditional does not define.
        dependencies = [one | {"rule": "Natural"} if one["rule"] == "Traditional" else one for one in dependencies]
    for key, times in repairs.items():
        if len(times) > _MOST_REPAIRS and key != view.key:
            lenient = {"onMissing": "Ignore", "onFailure": "Continue"}
            dependencies = [one | lenient if upstream_of(one) == key else one for one in dependencies]
        elif times:
            repaired[key, min(times)] += 1
            if repaired[key, min(times)] > _MOST_REPEATS:
                raise Violation("lost", f"no repair of {key} at {format_instant(min(times))} frees {view.key}")
            _rerun_or_mark(world, key, min(times))
    world.users.edit(SCHEDULED_JOBS, view.key, dependsOn=dependencies)
    return [f"{view.key} at {format_instant(planned)}" for planned, _ in waiting]


def _rerun_or_mark(world, key, planned):
    world.figures["repairs at the end"] += 1
    if planned > world.now() or world.rng.random() < 0.5:
        world.users.request(key, "MarkSucceeded", planned)
        return
    rerun = {"from": format_instant(planned), "to": format_instant(planned + 1), "reprocess": "All", "suspend": False}
    options = {"order": "OldestFirst", "ignoreDependencies": True}
    world.users.create_backfill(key, world.scenario.backfill(world.now(), key.name) | rerun | options)
