"""`rondo migrate`."""

import time
from typing import Annotated

import typer

from rondo.api.resources import CRON_JOBS, key_of
from rondo.cli.files import Recursive, file_option, print_problems
from rondo.cli.options import AllNamespaces, Target
from rondo.cli.output import tell
from rondo.errors import Flaw, InputError, did_you_mean, shown
from rondo.manifests.migrate import migrate
from rondo.manifests.read import Manifest, Problem, read_manifests
from rondo.manifests.write import write_documents

_SHOWN_NAMES = 5


async def migrate_command(
    target: Target,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CRONJOB]...", help="The names of the CronJobs in the cluster to convert.", show_default="all"
        ),
    ] = None,
    filenames: Annotated[list[str] | None, file_option("Read manifests, with no cluster; - is standard input.")] = None,
    recursive: Recursive = False,
    all_namespaces: AllNamespaces = False,
) -> None:
    """Print CronJobs as ScheduledJobs that behave the same. What still differs goes to standard error."""
    if filenames:
        manifests = read_manifests([*filenames, *(names or ())], recursive)
        if others := sorted({shown(manifest.kind) for manifest in manifests if manifest.kind != CRON_JOBS.kind}):
            tell(f"ignored the objects that are not CronJobs: {', '.join(others)}", "note")
        _migrate([manifest for manifest in manifests if manifest.kind == CRON_JOBS.kind])
        return
    async with target.connect() as session:
        cron_jobs = (await session.kube.list(CRON_JOBS, None if all_namespaces else session.namespace)).items
    wanted, present = {name.rpartition("/")[2] for name in names or ()}, {key_of(each).name for each in cron_jobs}
    if missing := sorted(wanted - present):
        hint = did_you_mean(missing[0], present) or "for a file, use -f"
        where = "the cluster" if all_namespaces else f"namespace {session.namespace}"
        raise InputError(f"{where} has no CronJob {shown(missing[0])}: {hint}")
    chosen = (each for each in cron_jobs if not wanted or key_of(each).name in wanted)
    _migrate([Manifest("", {"kind": CRON_JOBS.kind, **body}) for body in chosen])


def _migrate(cron_jobs: list[Manifest]) -> None:
    """Prints all that can be converted, and exits 1 unless that is all."""
    if not cron_jobs:
        raise InputError("found no CronJob")
    converted, problems, now = [], [], int(time.time())
    differences: dict[str, list[str]] = {}
    for source in cron_jobs:
        problems += [Problem(source, Flaw("", warning, warning=True)) for warning in source.warnings]
        try:
            migration = migrate(source.body, now)
        except InputError as error:
            problems.append(Problem(source, Flaw("", f"not converted: {error}")))
            continue
        converted.append(migration.manifest)
        for difference in migration.differences:
            differences.setdefault(difference, []).append(source.subject.removeprefix(f"{CRON_JOBS.kind} "))
    typer.echo(write_documents(converted), nl=False)
    if converted:
        tell("What differs from the CronJobs:")
        for difference, names in differences.items():
            is_general = len(names) == len(converted) > _SHOWN_NAMES
            tell(f"- {'all' if is_general else ', '.join(names)}: {difference}")
        tell("Suspend or delete each CronJob as you apply its ScheduledJob, or both will run.")
        tell("If you deploy with kustomize, run `rondo kustomize DIR` first: see docs/gitops.md.")
    print_problems(problems)
    raise typer.Exit(int(len(converted) < len(cron_jobs)))
