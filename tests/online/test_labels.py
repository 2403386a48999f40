from tests.online.saving import copy_into
from thermowatch.online.labels import AwaitingLabels


def test_a_late_label_finds_the_row_of_its_time_while_that_is_kept():
    awaiting = AwaitingLabels(3)
    for minute in range(5):
        awaiting.keep(60.0 * minute, [minute])
    awaiting = copy_into(AwaitingLabels(3), awaiting)
    assert [awaiting.find(time_s, 30).tolist() for time_s in (100, 185, 260)] == [[2], [3], [4]]
    assert awaiting.find(60, 30) is None


def test_a_quick_feed_is_thinned_and_a_new_run_of_time_starts_empty():
    awaiting = AwaitingLabels(3, every_s=60)
    for second in range(180):
        awaiting.keep(float(second), [second])
    assert [awaiting.find(time_s, 30).tolist() for time_s in (0, 70, 140)] == [[0], [60], [120]]
    awaiting.keep(-5.0, [9])
    assert awaiting.find(60, 30) is None


def test_single_precision_halves_the_rows():
    awaiting = AwaitingLabels(3, dtype="<f4")
    awaiting.keep(0.0, [0.5, 20.25])
    assert awaiting.find(0, 30).tolist() == [0.5, 20.25] and len(awaiting.state()["rows"][0]) == 8


def test_rows_of_any_lengths_are_found_again_after_a_restore():
    awaiting, restored, rows = AwaitingLabels(4), AwaitingLabels(4), [[1.0], [2.0, 3.0], [], [4.0, 5.0, 6.0], [7.0]]
    for time_s, row in enumerate(rows):
        awaiting.keep(time_s, row)
    restored.restore(awaiting.state())
    for each in (awaiting, restored):
        assert each.find(0, 0.1) is None and [each.find(time_s, 0.1).tolist() for time_s in range(1, 5)] == rows[1:]
