"""Reasons for which no instance of a lane may start, whatever it depends on. The first that applies is given."""

from rondo.scheduled.admission.holds.absent_pool import absent_pool
from rondo.scheduled.admission.holds.external import external
from rondo.scheduled.admission.holds.pipeline_edit import pipeline_edit
from rondo.scheduled.admission.holds.predecessor import predecessor
from rondo.scheduled.admission.holds.refusal import refusal
from rondo.scheduled.admission.holds.suspension import suspension
from rondo.scheduled.admission.holds.unknown_days import unknown_days

HOLDS = (pipeline_edit, suspension, refusal, external, unknown_days, absent_pool, predecessor)
