"""Sets of commits as a column holds them."""

from pyroaring import BitMap


def packed(ids: BitMap) -> bytes:
    ids.run_optimize()
    return ids.serialize()


def unpacked(stored: bytes | None) -> BitMap:
    return BitMap.deserialize(stored) if stored else BitMap()
