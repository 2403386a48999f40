import pytest

from tests.support.mqtt import Peer
from tests.support.servers import Mosquitto


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running


@pytest.fixture
def peer(broker):
    with Peer(broker.port) as connected:
        yield connected
