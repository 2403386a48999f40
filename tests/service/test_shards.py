import math
from collections import Counter

from tests.support.chaos import every_kind
from tests.support.servers import free_port, service, wait_for
from thermowatch.engine.plant import owner
from thermowatch.sim import player


def test_each_asset_has_one_owner_and_few_move_when_a_shard_is_added():
    names = [f"tank-{number}" for number in range(1000)]
    assert min(Counter(owner(name, 4) for name in names).values()) > 200
    assert {owner(name, 5) for name in names if owner(name, 5) != owner(name, 4)} == {4}
    assert [owner(name, 3) for name in names[:8]] == [1, 1, 1, 0, 0, 0, 1, 0]  # fixed for all releases


def test_two_shards_carry_on_from_one_process_and_give_its_results(tmp_path, broker, peer):
    path, plant, messages, expected = every_kind(tmp_path, broker.url, hours=4)
    dead_url = f"mqtt://127.0.0.1:{free_port()}"
    path.write_text(path.read_text().replace(f'"{broker.url}"', f'"{dead_url}"\nfallback_urls = ["{broker.url}"]'))
    half = len(messages) // 2
    with service(path) as whole:
        whole.ready()
        player.play(plant, messages[:half], math.inf)
        whole.wait_for_metric("thermowatch_messages_total", half)
        assert whole.stop() == 0
    with service(path, "--shard", "0/2") as first, service(path, "--shard", "1/2") as second:
        owned = [
            {s.labels["asset"] for s in shard.ready().samples() if "asset" in s.labels} for shard in (first, second)
        ]
        assert all(owned) and sorted([*owned[0], *owned[1]]) == sorted(plant.assets)
        player.play(plant, messages[half:], math.inf)
        peer.assert_results(expected)
        assert wait_for(lambda: peer.payloads("thermowatch/status/1")) == ["online"]
