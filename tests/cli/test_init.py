from tests.cli.calling import call, squeezed
from thermowatch.engine.examples import examples
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant


def test_the_file_has_the_chosen_kinds_or_all(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert call("init", "two.toml", "--kind", "tower", "--kind", "tank,tower") == call("init") == 0
    assert list(parse_plant((tmp_path / "two.toml").read_text()).assets) == ["tower", "tank"]
    assert tuple(parse_plant((tmp_path / "plant.toml").read_text()).assets) == KIND_NAMES


def test_every_example_can_be_written_and_read(tmp_path):
    assert call("init", tmp_path / "all.toml", "--kind", ",".join(examples())) == 0
    assets = parse_plant((tmp_path / "all.toml").read_text()).assets
    assert {name: asset.kind.name for name, asset in assets.items()} == {n: k for n, (k, _) in examples().items()}


def test_it_never_overwrites(tmp_path, capsys):
    (tmp_path / "plant.toml").write_text("mine")
    assert call("init", tmp_path / "plant.toml") == 2
    assert "exists already" in squeezed(capsys)
    assert (tmp_path / "plant.toml").read_text() == "mine"


def test_a_wrong_kind_or_folder_writes_nothing(tmp_path, capsys):
    assert call("init", tmp_path / "a.toml", "--kind", "tnak") == call("init", tmp_path / "no" / "a.toml") == 2
    assert "did you mean 'tank'?" in squeezed(capsys)
    assert not list(tmp_path.iterdir())
