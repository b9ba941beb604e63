"""Several jobs on paper, whose statuses the operator's own decisions write, and a Catalog of them."""

import shlex

from rondo.api.base import parse_instant
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.client.catalog import Catalog
from rondo.client.explain.instances import Instances
from rondo.client.explain.why.job import why
from tests.unit.kinds.scheduledjob.support import Paper, at, short


def key(name):
    return Key("default", name)


class Pipeline:
    def __init__(self):
        self.jobs = {}
        self.now = "00:00"

    def add(self, name, schedule, *upstreams, **spec):
        """An upstream is a name, or a whole entry of dependsOn."""
        entries = [{"name": each} if isinstance(each, str) else each for each in upstreams]
        job = self.jobs[name] = Paper(schedule, name=name, dependsOn=entries, **spec)
        job.upstreams = [self.jobs[each["name"]] for each in entries if each["name"] in self.jobs]
        return self

    def run(self, until=None, **failing):
        """Runs all that can run by then, upstream first. `failing` gives the times at which each job fails."""
        self.now = until or self.now
        for name, job in self.jobs.items():
            job.drain(self.now, failing.get(name, ()))
        return self

    def catalog(self):
        catalog = Catalog()
        catalog.replace(SCHEDULED_JOBS, None, [job.body for job in self.jobs.values()])
        catalog.replace(BACKFILLS, None, [each.to_json() for job in self.jobs.values() for each in job.backfills])
        return catalog

    def instances(self, name):
        return Instances(self.catalog(), key(name), at(self.now))

    def why(self, name, time=None):
        return why(self.catalog(), key(name), time and at(time), at(self.now))

    def paste(self, line):
        """Does what a suggested command would, unless it only looks or is an alternative."""
        _, verb, name, *words = shlex.split(line)
        job = self.jobs[name]
        if verb == "resume":
            job.edit(suspend=False)
        elif verb in ("rerun", "backfill"):
            if verb == "rerun":
                start, end, reprocess = parse_instant(words[0]), parse_instant(words[0]) + 60, "All"
            else:
                start, end, reprocess = parse_instant(words[1]), parse_instant(words[3]), words[5]
            spec = {"reprocess": reprocess, "ignoreDependencies": "--ignore-dependencies" in words}
            job.backfill(short(start), short(end), name=f"{name}-{len(job.backfills)}", **spec)


def three_levels(**spec):
    """Quarter-hourly, hourly and daily, from 00:00 to 02:00."""
    return (
        Pipeline()
        .add("ingest", "15,30,45,59 0-1 * * *")
        .add("rollup", "0 1-2 * * *", "ingest", **spec)
        .add("report", "0 6 * * *", "rollup")
    )
