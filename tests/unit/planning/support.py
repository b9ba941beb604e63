"""Shorthand for tests of schedules: times are written as the zone's clocks show them."""

from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import settings
from hypothesis import strategies as st

from rondo.planning.timeline import epoch_for, timeline_for
from rondo.planning.zoned_schedule import schedule_for
from rondo.planning.zones import clock_for

quick = settings(derandomize=True, deadline=None, database=None, max_examples=120)


def zone_of(name) -> ZoneInfo:
    return clock_for(name).zone


def at(text, zone="UTC"):
    moment = datetime.fromisoformat(text)
    return int((moment if moment.tzinfo else moment.replace(tzinfo=zone_of(zone))).timestamp())


def show(times, zone="UTC", layout="%m-%d %H:%M"):
    return [datetime.fromtimestamp(time, zone_of(zone)).strftime(layout) for time in times]


def timeline(schedule, zone="UTC", period=None):
    return timeline_for((epoch_for(schedule_for(schedule, zone, period)),))


def edited(old, when, schedule, zone="UTC"):
    return timeline_for((*old.epochs, epoch_for(schedule_for(schedule, zone), when)))


# Moments at which clocks changed: both ways, by half an hour, at and across midnight, and by a whole day.
CHANGES = [
    ("UTC", "2026-02-28 12:00"),
    ("Asia/Kathmandu", "2024-02-29 12:00"),
    ("America/New_York", "2026-03-08 03:00"),
    ("America/New_York", "2026-11-01 01:00"),
    ("Europe/Dublin", "2026-10-25 01:00"),
    ("Australia/Lord_Howe", "2026-04-05 01:30"),
    ("Australia/Lord_Howe", "2026-10-04 02:30"),
    ("America/Santiago", "2025-09-07 01:00"),
    ("America/Santiago", "2025-04-05 23:00"),
    ("America/Havana", "2025-11-02 00:00"),
    ("America/Nuuk", "2025-03-30 00:00"),
    ("America/St_Johns", "2010-11-07 00:00"),
    ("Antarctica/Troll", "2025-10-26 01:00"),
    ("Pacific/Apia", "2011-12-31 00:00"),
]
changes = st.sampled_from(CHANGES).map(lambda change: (change[0], at(change[1], change[0])))
minute_fields = st.sampled_from(["*", "*/7", "*/15", "0", "30", "59", "0,30", "5,15,45", "10-20/5"])
hour_fields = st.sampled_from(["*", "*/2", "*/5", "0", "1", "2", "23", "0-3", "2,3", "1,2,23", "0-23"])
schedules = st.builds(
    "{} {} {}".format,
    minute_fields,
    hour_fields,
    st.sampled_from(["* * *", "* * *", "* * SUN", "* * 1-6", "*/2 * *", "L * *", "1,30 * SAT", "* 3,4,11 *"]),
)
