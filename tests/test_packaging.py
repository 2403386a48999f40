import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.support import reference

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_three_folders_as_one_package_with_their_models_and_page(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    expected = {
        path.relative_to(ROOT / folder).as_posix()
        for folder in ("monitor", "models", "simulators")
        for path in (ROOT / folder / "thermowatch").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_reference_is_what_make_generate_writes():
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == reference.page()
