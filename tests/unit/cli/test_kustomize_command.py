import pytest
from typer.testing import CliRunner

from rondo.api.generate.kustomize import SIGNATURE, component_files
from rondo.cli.main import app


def write_component(folder):
    return CliRunner().invoke(app, ["kustomize", str(folder)])


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_it_makes_the_folder_and_later_replaces_its_own_files(tmp_path):
    folder = tmp_path / "base" / "rondo"
    assert "components: [rondo]" in write_component(folder).output
    assert texts(folder) == component_files()
    (folder / "configurations.yaml").write_text(f"# {SIGNATURE}, long ago")
    assert write_component(folder).exit_code == 0
    assert texts(folder) == component_files()


@pytest.mark.parametrize("name", ["kustomization.yaml", "kustomization.yml", "Kustomization", "openapi.json"])
def test_it_leaves_a_folder_with_the_users_own_files_alone(tmp_path, name):
    (tmp_path / name).write_text("resources: [jobs.yaml]")
    result = write_component(tmp_path)
    assert (result.exit_code, texts(tmp_path)) == (1, {name: "resources: [jobs.yaml]"})
    assert f"a folder of its own, such as {tmp_path / 'rondo'}" in result.output


def test_a_file_in_place_of_the_folder_is_an_error_that_names_it(tmp_path):
    (tmp_path / "jobs.yaml").touch()
    result = write_component(tmp_path / "jobs.yaml")
    assert result.exit_code == 1
    assert result.output.startswith(f"error: {tmp_path / 'jobs.yaml'}: ")
