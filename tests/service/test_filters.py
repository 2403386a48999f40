from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from thermowatch.mqtt.filters import without_overlaps

TOPICS = ["/".join(levels) for depth in range(1, 5) for levels in product("ab", repeat=depth)]
FILTERS = st.builds(
    lambda levels, last: "/".join([*levels, last]),
    st.lists(st.sampled_from("ab+"), max_size=2),
    st.sampled_from("ab+#"),
)


@given(st.lists(FILTERS, max_size=5))
def test_every_wanted_topic_comes_exactly_once(filters):
    merged = without_overlaps(filters)
    for topic in TOPICS:
        if any(topic_matches_sub(wanted, topic) for wanted in filters):
            assert sum(topic_matches_sub(subscribed, topic) for subscribed in merged) == 1


def test_filters_are_widened_only_where_they_overlap():
    filters = ["a/#", "a/b/+", "a", "b/+/c", "b/x/+", "c/1", "c/2", "+/+/+/+/x", "$SYS/1/2/3/x"]
    assert without_overlaps(filters[:7]) == ["a/#", "b/+/+", "c/1", "c/2"]
    assert without_overlaps(filters[7:]) == sorted(filters[7:])
