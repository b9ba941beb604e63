"""The `rondo` command. Commands import kopf and the Kubernetes client only when they run, so that help starts fast."""

from importlib.metadata import version
from typing import Annotated

import typer

from rondo.cli import drawing, explaining, files, habits, logs, looking, migrating, operator, repairing, steering, ui

app = typer.Typer(
    cls=habits.KubectlGroup,
    help="Periodic jobs that wait for each other, and jobs that never stop.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"rondo {version('rondo-operator')}")
        raise typer.Exit


@app.callback()
def _rondo(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


app.command("list", rich_help_panel="Look")(looking.list_command)
app.command("instances", rich_help_panel="Look")(looking.instances_command)
app.command("why", rich_help_panel="Look")(explaining.why_command)
app.command("logs", rich_help_panel="Look")(logs.logs_command)
app.command("graph", rich_help_panel="Look")(drawing.graph_command)
app.command("ui", rich_help_panel="Look")(ui.ui_command)
app.command("run-now", rich_help_panel="Steer")(steering.run_now_command)
app.command("suspend", rich_help_panel="Steer")(steering.suspend_command)
app.command("resume", rich_help_panel="Steer")(steering.resume_command)
app.command("rerun", rich_help_panel="Repair")(repairing.rerun_command)
app.command("backfill", rich_help_panel="Repair")(repairing.backfill_command)
app.command("cancel", rich_help_panel="Repair")(steering.cancel_command)
app.command("mark-succeeded", rich_help_panel="Repair")(steering.mark_succeeded_command)
app.command("plan", rich_help_panel="Manifests")(files.plan_command)
app.command("validate", rich_help_panel="Manifests")(files.validate_command)
app.command("migrate", rich_help_panel="Manifests")(migrating.migrate_command)
app.command("operator", rich_help_panel="Set up")(operator.run_operator)
app.command("completion", rich_help_panel="Set up")(habits.completion_command)


def main() -> None:
    app()


def complete_for_kubectl() -> None:
    habits.complete_for_kubectl(app)
