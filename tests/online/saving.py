from thermowatch.learning.state import pack, unpack


def copy_into(fresh, original):
    fresh.restore(unpack(pack(original.state())))
    return fresh
