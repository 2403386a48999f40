import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.calling import call
from thermowatch.api import replay
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES

ROOT = Path(__file__).parents[1]
PLANT, TABLE = (ROOT / "docs" / "examples" / f"paper-tank.{suffix}" for suffix in ("toml", "csv"))


def test_a_dataframe_gives_the_commands_results_for_every_kind(tmp_path):
    plant, table, out = tmp_path / "plant.toml", tmp_path / "table.csv", tmp_path / "out.csv"
    plant.write_text(example_plant(KIND_NAMES), encoding="utf-8")
    assert (
        call("simulate", plant, "--out", table, "--duration", "3h") == call("replay", plant, table, "--out", out) == 0
    )
    written = pd.read_csv(out, parse_dates=["time"], index_col="time")
    frames = replay(plant, pd.read_csv(table))
    assert list(frames) == list(KIND_NAMES)
    for name, frame in frames.items():
        expected = written[written["asset"] == name][frame.columns]
        assert len(frame) == 180 and frame.index.tolist() == expected.index.tolist()
        assert (
            frame.astype(object).fillna("").to_numpy().tolist()
            == expected.astype(object).fillna("").to_numpy().tolist()
        )


@pytest.mark.parametrize(
    "shaped",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("time"),
        lambda frame: frame.set_index("time").rename_axis(None).tz_convert("America/Chicago"),
        lambda frame: frame.sample(frac=1, random_state=0).convert_dtypes(),
        lambda frame: frame.melt("time", var_name="tag").set_index(["time", "tag"]),
        lambda frame: {"first.csv": frame[:5], "second.csv": frame[5:]},
        lambda frame: [str(TABLE)],
    ],
)
def test_any_shape_of_table_gives_the_same(shaped):
    frame = pd.read_csv(TABLE, parse_dates=["time"])
    pd.testing.assert_frame_equal(replay(str(PLANT), shaped(frame))["paper"], replay(PLANT, TABLE)["paper"])


def test_a_gap_is_no_sample_and_a_wrong_table_names_its_cause():
    frame = pd.read_csv(TABLE)
    frame.loc[2:, "T7"] = None
    assert replay(PLANT, frame)["paper"]["bad_signals"].iloc[-1] == "T7: stale"
    with pytest.raises(ValueError, match="the DataFrame: it has none of the fields"):
        replay(PLANT, frame.add_prefix("x_"))


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    import matplotlib.pyplot as plt  # slow to import, and only this test needs it

    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    script = "\n".join(blocks).replace("plt.show()", f"plt.savefig({str(tmp_path / 'tank.png')!r})")
    (tmp_path / "examples.py").write_text(script, encoding="utf-8")
    monkeypatch.chdir(ROOT)
    runpy.run_path(tmp_path / "examples.py", run_name="__main__")
    assert capsys.readouterr().out.startswith("[13.7")
    assert plt.imread(tmp_path / "tank.png").std() > 0
