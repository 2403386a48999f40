"""Two temperatures, of which physics says which is the warmer."""

from thermowatch.setup.behaviour import usual_excess
from thermowatch.setup.matching import FoundAsset
from thermowatch.setup.points import Point

TELLING_K = 0.5


def excess(one: Point, other: Point) -> float:
    return usual_excess(one.field.values, other.field.at(one.field.times_s))


def put_in_order(asset: FoundAsset, warmer: str, cooler: str, by_name: bool = True) -> None:
    """The readings decide. `by_name` says whether the names should have told already."""
    if not ((one := asset.one(warmer)) and (other := asset.one(cooler))):
        return
    if (apart := excess(one.point, other.point)) < -TELLING_K:
        one, other = other, one
        asset.matches[warmer], asset.matches[cooler] = [one], [other]
    for each, word in ((one, "warmer"), (other, "cooler")):
        if abs(apart) <= TELLING_K:
            each.doubts.append("the two read too much alike to show which is which")
            continue
        each.why += f" It is the {word} of the two, by {abs(apart):.1f}."
        if apart < 0 and by_name:
            each.doubts.append("their names have them the other way round")
