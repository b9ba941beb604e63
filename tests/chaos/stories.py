"""The stories of a Pipeline's runs: what a user asks for, how each pod is told to end, and so which pods must run.

All of it is written out here, so that the operator's own rules are not their own judge.
"""

from typing import NamedTuple

PIPELINE, CHILD_PIPELINE = "train", "audit"
MOST_RUNS, PARALLELISM = 2, 2
AFTER = {
    "rent": (),
    "full": ("rent",),
    "patch": ("rent",),
    "copy": ("rent", "full", "patch"),
    "verify": ("rent", "full", "patch", "copy"),
    "free": ("rent", "full", "patch", "copy", "verify"),
    "bill": ("rent", "full", "patch", "copy"),
}
"""All that comes before each. `verify` is the one task of the child Run, and `bill` is a job outside the Pipeline."""
BRANCHES, TEARDOWN = ("full", "patch"), "free"
ITEMS = ("copy/0", "copy/1", "copy/2")
READS = {
    "rent": (),
    "full": ("LEASE", "MODE"),
    "patch": ("LEASE", "MODE"),
    "copy": ("LEASE", "RONDO_ITEM"),
    "verify": ("LEASE", "ROWS"),
    "free": ("LEASE",),
    "bill": (),
}
SCHEDULED, MANUAL, RERUN, DOWNSTREAM, RELAYED = "scheduled", "manual", "rerun", "downstream", "relayed"


class Act(NamedTuple):
    ask: str
    pods: str
    """Each task or item that runs, with how its pods end, unless that is one success."""
    outcome: str | None = "Succeeded"
    mode: str = "full"
    """What `rent` hands on, which is the name of the branch to take."""
    root: str | None = None
    """The task that a Backfill with `downstream` names."""

    @property
    def endings(self):
        parts = (each.partition(":") for each in self.pods.split())
        return {work: (endings or "end").split(",") for work, _, endings in parts}


def task_of(work):
    return work.partition("/")[0]


_COPY = " ".join(ITEMS)
# A task has one retry. A repair repeats the setup and the teardown around what it runs. Each three have it all.
PLOTS = (
    (
        Act(SCHEDULED, "rent:fail,end full copy/0 copy/1:fail,fail copy/2:evicted,end free", "Failed"),
        Act(RERUN, "rent copy/1 verify free bill"),
    ),
    (
        Act(MANUAL, f"rent:evicted,end patch {_COPY} verify:fail,fail free:evicted,end", "Failed", "patch"),
        Act(RERUN, "rent verify free", mode="patch"),
    ),
    (
        Act(SCHEDULED, f"rent full:evicted,end {_COPY} verify:evicted,end free bill"),
        Act(DOWNSTREAM, f"rent patch {_COPY} verify free bill", mode="patch", root="rent"),
    ),
    (
        Act(MANUAL, "rent full:evicted,end copy/0:fail,fail copy/1:evicted,end copy/2:fail,end free", "Failed"),
        Act(RERUN, "rent:evicted,end copy/0 verify free"),
    ),
    (
        Act(SCHEDULED, f"rent:fail,end patch {_COPY} verify:fail,fail free bill", "Failed", "patch"),
        Act(RERUN, "rent verify:evicted,end free:evicted,end", mode="patch"),
    ),
    (
        Act(SCHEDULED, f"rent full {_COPY} verify free bill"),
        Act(DOWNSTREAM, "rent copy/0:evicted,end copy/1 copy/2 verify free bill", root="copy"),
    ),
)
RELAY = (Act(RELAYED, "verify", outcome=None),)
"""A run of another Pipeline, which only starts a child Run."""
