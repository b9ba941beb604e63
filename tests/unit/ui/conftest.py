import pytest

from rondo.ui.views.scene import Scene
from tests.unit.ui.warehouse import NOW, warehouse


@pytest.fixture(scope="session")
def morning():
    return Scene(warehouse(), NOW)
