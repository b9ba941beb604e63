"""Writes the CRDs, the reference pages, the JSON Schemas and the kustomize component from the models.

Run it from the top of the checkout.
"""

import argparse
import sys
from pathlib import Path

from rondo.api.generate.json_schemas import json_schema_files
from rondo.api.generate.kustomize import component_files
from rondo.api.generate.reference import reasons_page, reference_page
from rondo.api.schema.crds import KINDS, definition_of
from rondo.go_yaml import to_yaml

_COMMAND = "python -m rondo.api.generate"
_NOTICE = f"Generated from operator/rondo/api by `{_COMMAND}`. Change the models, not this file."
# Deleting a CRD deletes every object of it, and with them all history. So no tool may do that by itself.
_NEVER_DELETE = {
    "helm.sh/resource-policy": "keep",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
}
_CHART_LABELS = """\
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
"""


def generated_files() -> dict[Path, str]:
    files, templates = {}, []
    for kind in KINDS.values():
        definition = definition_of(kind)
        text = to_yaml(definition | {"metadata": definition["metadata"] | {"annotations": _NEVER_DELETE}}, width=110)
        files[Path("crds", f"{kind.resource.plural}.yaml")] = f"# {_NOTICE}\n{text}"
        escaped = text.replace("{{", "{{`{{`}}")
        templates.append("---\n" + escaped.replace("\nspec:\n", f"\n{_CHART_LABELS}spec:\n", 1))
    chart = ["{{- /* " + _NOTICE + " */}}\n", "{{- if .Values.crds.enabled }}\n", *templates, "{{- end }}\n"]
    files[Path("charts/rondo/templates/crds.yaml")] = "".join(chart)
    files[Path("docs/reference.md")] = reference_page(_NOTICE)
    files[Path("docs/reasons.md")] = reasons_page(_NOTICE)
    files |= {Path("schemas", name): text for name, text in json_schema_files(_NOTICE).items()}
    files |= {Path("kustomize/rondo", name): text for name, text in component_files().items()}
    return files


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=_COMMAND, description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    check = parser.parse_args(arguments).check
    stale = {
        path: text
        for path, text in generated_files().items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    }
    for path, text in stale.items():
        if check:
            print(f"{path} is out of date: run `{_COMMAND}`", file=sys.stderr)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
            print(f"wrote {path}")
    return int(check and bool(stale))
