"""Reasons for which no instance of a lane may start, whatever it depends on. The first that applies is given."""

from rondo.kinds.scheduledjob.admission.holds.absent_pool import absent_pool
from rondo.kinds.scheduledjob.admission.holds.external import external
from rondo.kinds.scheduledjob.admission.holds.pipeline_edit import pipeline_edit
from rondo.kinds.scheduledjob.admission.holds.predecessor import predecessor
from rondo.kinds.scheduledjob.admission.holds.refusal import refusal
from rondo.kinds.scheduledjob.admission.holds.suspension import suspension
from rondo.kinds.scheduledjob.admission.holds.unknown_days import unknown_days

HOLDS = (pipeline_edit, suspension, refusal, external, unknown_days, absent_pool, predecessor)
