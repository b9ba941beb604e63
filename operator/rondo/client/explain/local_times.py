"""An instant as a job's own clock shows it."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo


@lru_cache(maxsize=65536)
def local(time: int, zone: ZoneInfo) -> str:
    """As short as it can be while `parse_time` still reads it as the same instant."""
    moment = datetime.fromtimestamp(time, zone)
    is_repeated = moment.replace(fold=1 - moment.fold).utcoffset() != moment.utcoffset()
    return moment.strftime("%Y-%m-%d %H:%M" + (":%S" if moment.second else "") + ("%z" if is_repeated else ""))
