import gzip
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files.reading import plant, write
from tests.formats.feeds import WIRE, decode, decoder, values
from tests.support.replay import START_S
from thermowatch.engine.records import Message
from thermowatch.files.errors import FileError
from thermowatch.files.recording import RecordingWriter
from thermowatch.files.records import read_records

pytestmark = pytest.mark.usefixtures("toy")
MESSAGES = [Message(f"plant/{n}", bytes([n, 0, 255, 10]) * n, START_S + n / 3, n % 2 == 0) for n in range(6)]


def record(path, messages):
    with RecordingWriter(path) as writer:
        for message in messages:
            writer.write(message)
            writer.flush()
    return path


@given(messages=st.lists(st.builds(Message, st.text(), st.binary(), st.floats(0, 4e9), st.booleans()), max_size=4))
def test_any_messages_come_back_as_they_were(tmp_path_factory, messages):
    assert list(read_records(plant(), [record(tmp_path_factory.mktemp("r") / "a.jsonl", messages)])) == messages


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_a_recording_cut_off_anywhere_gives_all_its_whole_messages(tmp_path, name):
    path, sizes, made = tmp_path / name, [], plant()
    with RecordingWriter(path) as writer:
        for message in MESSAGES:
            writer.write(message)
            writer.flush()
            sizes.append(path.stat().st_size)
    whole = path.read_bytes()
    for size in range(sizes[0], len(whole)):
        found = list(read_records(made, [write(path, whole[:size])]))
        assert found == MESSAGES[: len(found)]
        assert len(found) >= sum(flushed <= size for flushed in sizes)
    records = read_records(made, [write(path, whole[: sizes[-1] - 12])])
    assert (list(records), records.left_out) == (MESSAGES[:-1], {f"{name}: a last line that is cut off": 1})


def test_an_existing_file_is_kept(tmp_path):
    with pytest.raises(FileError, match="exists already"):
        record(write(tmp_path / "a.jsonl", "precious"), MESSAGES)
    assert (tmp_path / "a.jsonl").read_text() == "precious"


def test_a_later_version_is_refused(tmp_path):
    with pytest.raises(FileError, match="version 2"):
        read_records(plant(), [write(tmp_path / "a", '{"thermowatch_recording":2}\n')])


def test_recordings_and_tables_merge_in_time_order(tmp_path):
    table = write(tmp_path / "a.csv", "time,T01\n2026-07-01T00:00:00.5Z,4\n2026-07-01T00:00:09Z,4\n")
    records = read_records(plant(), [table, record(tmp_path / "a.gz", MESSAGES)])
    assert records.progress() == 0
    assert [isinstance(one, Message) for one in records] == [True] * 2 + [False] + [True] * 4 + [False]
    assert records.progress() == 1


SENT = [
    ("plant/old", b"6.1", True),
    ("plant/json", b'{"t":4.5}', False),
    ("plant/with space", b"nan", False),
    ("plant/empty", b"", False),
]


def test_a_capture_in_hex():
    *texts, birth = read_records(plant(), [WIRE / "mosquitto_sub-hex.txt"])
    assert [(message.topic, message.payload, message.retained) for message in texts] == SENT
    assert texts[0].arrival_s == 1798712255.912408713
    assert [*values(decode(decoder("sparkplug", topic="#"), birth.payload, birth.topic)).values()][:3] == [
        4.5,
        12.25,
        -120,
    ]


def test_a_capture_in_json_has_local_times_and_destroys_sparkplug():
    records = read_records(plant(), [WIRE / "mosquitto_sub-j.jsonl"])
    messages = list(records)
    assert [(message.topic, message.payload, message.retained) for message in messages] == SENT
    assert messages[0].arrival_s == datetime.fromisoformat("2026-12-31T10:17:35.900878Z").timestamp()
    assert [("-F %j destroys" in why, count) for why, count in records.left_out.items()] == [(True, 1)]


def test_a_capture_with_embedded_json_blank_and_damaged_lines(tmp_path):
    line = b'{"tst":"2026-07-01T01:00:00.000000+0100","topic":"a","retain":false,"payloadlen":9,"payload":{"t":4.5}}\n'
    records = read_records(plant(), [write(tmp_path / "a.gz", gzip.compress(b"\n" + line + b"[1]\n{\n" + line))])
    assert list(records) == [Message("a", b'{"t": 4.5}', START_S)] * 2
    assert records.left_out == {"a.gz: a damaged line": 2}
