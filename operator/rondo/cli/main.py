"""The `rondo` command. Commands import kopf and the Kubernetes client only when they run, so that help starts fast."""

import typer

from rondo.cli import files, operator

app = typer.Typer(
    help="Periodic jobs that wait for each other, and jobs that never stop.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _rondo() -> None:
    pass


app.command("operator")(operator.run_operator)
app.command("plan")(files.plan_command)
app.command("validate")(files.validate_command)
app.command("migrate")(files.migrate_command)


def main() -> None:
    app()
