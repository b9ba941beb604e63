"""A Calendar of a country's or a market's holidays, from the `holidays` library, which only this module needs."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING

from rondo.api.base import Json
from rondo.api.calendar import FIRST_YEAR, LAST_YEAR, Weekday
from rondo.api.names import API_VERSION
from rondo.api.resources import CALENDARS
from rondo.api.schema import KINDS
from rondo.errors import InputError, did_you_mean, shown
from rondo.manifests.admission import admission_flaws

if TYPE_CHECKING:
    from holidays import HolidayBase


def parse_years(text: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(word.isascii() and word.isdigit() and len(word) == 4 for word in words):
        raise InputError(f"--years: {shown(text)} is not a list of years: write it like 2026,2027")
    years = sorted(set(map(int, words)))
    if years[0] < FIRST_YEAR or years[-1] > LAST_YEAR:
        raise InputError(f"--years: use years from {FIRST_YEAR} to {LAST_YEAR}")
    if gaps := sorted(set(range(years[0], years[-1])) - set(years)):
        raise InputError(f"--years: {gaps[0]} is left out, and would seem to have no holidays: add it")
    return years


def holiday_calendar(
    name: str, years: Sequence[int], country: str | None, subdivision: str | None, market: str | None
) -> Json:
    found = _holidays(years, country, subdivision, market)
    if not (found.start_year <= years[0] and years[-1] <= found.end_year):
        known = f"{found.start_year} to {found.end_year}"
        raise InputError(f"--years: the holidays of {market or country} are known only for {known}: choose among those")
    first, last = date(years[0], 1, 1), date(years[-1], 12, 31)
    days = [first + timedelta(number) for number in range((last - first).days + 1)]
    week = [number for number in range(len(Weekday)) if number not in found.weekend]
    extra = [day for day in days if day.weekday() not in week and found.is_working_day(day)]
    # A country that has changed its weekend has the days of the old one among its holidays.
    closed = [day for day in days if not found.is_working_day(day) and (day in found or day.weekday() in week)]
    spec = {
        "workdays": [tuple(Weekday)[number].value for number in week],
        "holidays": list(map(str, closed)),
        **({"extraWorkdays": list(map(str, extra))} if extra else {}),
        "validThrough": str(last),
    }
    body = {"apiVersion": API_VERSION, "kind": CALENDARS.kind, "metadata": {"name": name}, "spec": spec}
    for flaw in admission_flaws(KINDS[CALENDARS.kind], body):
        raise InputError(f"{flaw.field}: {flaw.message}{'' if 'metadata' in flaw.field else ': ask for fewer years'}")
    return body


def _holidays(years: Sequence[int], country: str | None, subdivision: str | None, market: str | None) -> "HolidayBase":
    try:
        import holidays
    except ImportError:
        raise InputError("this command needs the holidays library: pip install 'rondo-operator[holidays]'") from None
    if market is not None:
        if subdivision is not None:
            raise InputError("a market has no subdivisions: give either --subdivision or --market")
        markets = sorted(holidays.list_supported_financial())
        if market.upper() not in markets:
            raise InputError(f"--market: there is no market {shown(market)}: use one of {', '.join(markets)}")
        return holidays.financial_holidays(market.upper(), years=years)
    if country is None:
        raise InputError("choose the holidays: add --country, such as DE, or --market, such as NYSE")
    try:
        national = holidays.country_holidays(country.upper(), years=years)
    except NotImplementedError:
        raise InputError(f"--country: there is no country {shown(country)}: use its ISO code, such as DE") from None
    try:
        return holidays.country_holidays(country.upper(), subdivision, years) if subdivision else national
    except NotImplementedError:
        known = national.subdivisions
        cure = did_you_mean(str(subdivision).upper(), known) or (
            f"use one of {', '.join(known)}" if known else "leave it out"
        )
        raise InputError(f"--subdivision: {country} has no {shown(subdivision)}: {cure}") from None
