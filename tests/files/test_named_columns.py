import re

import pytest

from tests.files.reading import read, write
from tests.support.toy import toy_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.files.errors import FileError


@pytest.mark.parametrize("key", ["quality_field", "unit_field"])
def test_a_column_that_is_named_for_tables_alone_must_be_there(toy, tmp_path, key):
    path = write(tmp_path / "a.csv", "time,T01,flags\n2026-07-01T00:00Z,5,bad\n")
    text = toy_plant(source=f'{key} = "flag"', signals='t = "T01"')
    with pytest.raises(FileError, match="no column 'flag'"):
        read(parse_plant(re.sub("topic = .*", "", text)), path)
    assert read(parse_plant(text), path)[0] == [(0, {"T01": 5})]
