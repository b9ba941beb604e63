import pytest

from rondo.ui.views.inputs import ViewInputs
from tests.unit.ui.warehouse import NOW, warehouse


@pytest.fixture(scope="session")
def morning():
    return ViewInputs(warehouse(), NOW)
