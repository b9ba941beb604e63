"""`rondo calendar`."""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from rondo.cli.output import tell
from rondo.manifests.public_holidays import Place, holiday_calendar, parse_years
from rondo.manifests.write import write_documents


def calendar_command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The Calendar's name.")],
    years: Annotated[str, typer.Option(metavar="YEAR,...", help="The years to cover, such as 2026,2027.")],
    country: Annotated[str | None, typer.Option(metavar="CODE", help="An ISO country code, such as DE.")] = None,
    subdivision: Annotated[str | None, typer.Option(metavar="CODE", help="A state or region, such as BY.")] = None,
    market: Annotated[
        str | None, typer.Option(metavar="CODE", help="A market, such as NYSE, whose holidays replace the country's.")
    ] = None,
    nationwide: Annotated[
        bool, typer.Option("--nationwide", help="Only the holidays that all of the country's subdivisions share.")
    ] = False,
    category: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A category of holidays, such as government. Repeat it for several. "
            "The default is public, bank and de_facto, as far as the country has them.",
        ),
    ] = None,
) -> None:
    """Print a Calendar of public or market holidays. Needs no cluster."""
    place, today = Place(country, subdivision, market, nationwide), datetime.now(UTC).date()
    manifest, doubt = holiday_calendar(name, parse_years(years), place, category or (), today)
    sys.stdout.write(write_documents([manifest]))
    if doubt:
        tell(doubt, "warning")
