"""Deletes finished Jobs, by the history limits and `ttlSecondsAfterFinished`, once their outcomes are recorded."""

from rondo.api.limits import MAX_RUNNING
from rondo.api.templates import TemplateError
from rondo.scheduled.draft import Draft
from rondo.scheduled.job import time_to_live

# More than a pass can start, live and for Backfills, or clean-up would fall ever further behind a backlog.
_DELETES_PER_PASS = 2 * MAX_RUNNING + 20


def clean_up(draft: Draft) -> None:
    try:
        ttl = time_to_live(draft.spec.job_template)
    except TemplateError:
        ttl = None  # the template check reports it
    jobs = draft.snapshot.children.jobs
    finished = [
        child for run, child in jobs.items() if child.finished and not child.deleting and run not in draft.active
    ]
    room = {True: draft.spec.successful_jobs_history_limit, False: draft.spec.failed_jobs_history_limit}
    for child in sorted(finished, key=lambda one: (one.finished_at, one.created_at, one.run[0]), reverse=True):
        room[child.succeeded] -= 1
        if room[child.succeeded] < 0 or (ttl is not None and child.finished_at + ttl <= draft.now):
            draft.deletes.append(child)
        elif ttl is not None:
            draft.wake(child.finished_at + ttl)
    if draft.deletes[_DELETES_PER_PASS:]:
        del draft.deletes[_DELETES_PER_PASS:]
        draft.wake(draft.now)
