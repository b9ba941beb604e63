"""Regenerates the dashboard's pictures: `python -m docs.images.screenshots`.

With a folder as its argument, it writes every view there instead, in light and dark. It needs no cluster: the jobs are
those of tests/unit/ui/warehouse.py. The pictures use the fonts Inter and JetBrains Mono where they are installed.
"""

import sys
from pathlib import Path

from tests.cluster.programs import program, run
from tests.e2e.support.dashboard import chromium, serving
from tests.unit.ui.warehouse import NOW, warehouse

VIEWS = {
    "overview": "/",
    "timeline": "/timeline?job=warehouse/stock-levels&at=2026-03-03T08:00Z&from=2026-03-02T22:20Z&to=2026-03-03T14:20Z",
    "timeline-window": "/timeline?focus=warehouse/daily-sales&job=warehouse/daily-sales&at=2026-03-03T01:00:00Z",
    "timeline-day": "/timeline",
    "timeline-month": "/timeline?span=2678400",
    "graph": "/graph",
    "job": "/jobs/warehouse/daily-sales",
    "instance": "/jobs/warehouse/morning-report/2026-03-03T06:00:00Z",
    "continuous": "/continuous/warehouse/order-events",
    "backfills": "/backfills",
    "missing": "/jobs/warehouse/absent",
}
KEPT = {"timeline": "light", "timeline-window": "dark", "overview": "light", "graph": "dark", "instance": "light"}

_WIDTH = 1360


def main() -> None:
    if sys.argv[1:]:
        wanted = {
            view: {theme: Path(sys.argv[1], f"{view}-{theme}.png") for theme in ("light", "dark")} for view in VIEWS
        }
    else:
        wanted = {view: {theme: Path(__file__).with_name(f"{view}.png")} for view, theme in KEPT.items()}
    with serving(warehouse(), NOW) as address, chromium() as browser:
        page = browser.new_page(timezone_id="Europe/Berlin", viewport={"width": _WIDTH, "height": 1400})
        page.clock.set_fixed_time(NOW)
        for view, files in wanted.items():
            address.open(page, VIEWS[view])
            page.wait_for_selector("#view .card")
            for theme, file in files.items():
                page.emulate_media(color_scheme=theme)
                page.locator("body").screenshot(path=file)
                run(program("pngquant"), "--force", "--nofs", "--strip", "--output", file, file)


if __name__ == "__main__":
    main()
