"""Many like assets from one table, each fed by its own columns."""

from pathlib import Path

import pytest

from tests.files.reading import write
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.files.records import read_records

pytestmark = pytest.mark.usefixtures("toy")

PLANT = """
[sources.bms]
[assets."coil-{}"]
each = { from = 1, to = 300, digits = 3 }
kind = "toy"
signals.t = "t{}"
signals.flow = { sum = ["a{}", "b{}"], unit = "L/s" }
[assets.spare]
like = "coil-{}"
each = ["007"]
"""


def test_three_hundred_assets_from_one_table(tmp_path):
    plant = parse_plant(PLANT.replace("[assets.spare]", '[assets."spare-{}"]') + 'signals.t = "t300"')
    header = ",".join(f"t{n:03},a{n:03},b{n:03}" for n in range(1, 301))
    cells = ",".join(f"{n / 10},{n},1000" for n in range(1, 301))
    records = read_records(plant, [write(tmp_path / "a.csv", f"time,{header}\n2026-07-01T00:00Z,{cells}\n")])
    values = {result.asset: list(result.values.values()) for result in Engine(plant).run(records)}
    assert len(values) == 301
    assert values["coil-042"] == pytest.approx([4.2, 1.042])
    assert values["spare-007"] == pytest.approx([30.0, 1.007])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("", "", "assets.spare: with `each`, the name needs a {}"),
        ('like = "coil-{}"', 'like = "coil"', "did you mean 'coil-{}'"),
        ('like = "coil-{}"', 'like = "spare"', "in a circle"),
        ("to = 300", "to = 300000", "1 to 20,000 numbers"),
    ],
)
def test_a_template_that_cannot_work(old, new, words):
    with pytest.raises(PlantError) as caught:
        parse_plant(PLANT.replace(old, new))
    assert words in str(caught.value)


def test_the_manuals_example():
    page = (Path(__file__).parents[2] / "docs/plant-file.md").read_text()
    plant = parse_plant(page.split("## Many like assets")[1].split("```toml")[1].split("```")[0])
    assert (len(plant.sources), len(plant.assets)) == (200, 200)
    assert {binding.source for binding in plant.assets["roof-coil-200"].bindings} == {"ahu-200"}
