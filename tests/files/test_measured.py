"""Measured files are read as they lie, with a plant file alone."""

import pytest

from tests.evaluation.inputs import cases, replayed
from thermowatch.engine.plant import parse_plant
from thermowatch.files.records import read_records


def test_every_line_with_a_value_is_a_row_or_is_counted():
    for name, (text, runs) in cases().items():
        plant = parse_plant(text)
        assert runs, name
        for paths in runs:
            records = read_records(plant, paths)
            lines = [line for path in paths for line in path.read_text().splitlines()[1:] if "Z,,," not in line]
            assert sum(1 for _ in records) + records.left_out.total() == len(lines), paths
            assert records.left_out.total() <= len(lines) / 100, paths


@pytest.mark.parametrize("name", ["lab tank", "pit", "Aachen cooler"])
def test_a_file_gives_results(name):
    text, runs = cases()[name]
    _, lines, taken, _, seeing = replayed(text, runs[:1])
    assert taken >= 0.99 * lines
    assert seeing >= lines / 6
