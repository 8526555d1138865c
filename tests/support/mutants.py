"""Seeded damage to models: to their bytes, and to their fields."""

import struct

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armnn_deploy.model.trailer import with_trailer, without_trailer

_EXTREMES = (0, 1, 2, 3, 4, 5, 7, -1, -2, 127, 255, 256, 65536, 1 << 24, 2**31 - 1, -(2**31))
_REALS = (0.0, -1.0, 1e-30, 1e-7, 1e7, 1e30, float("inf"), float("nan"))
_IDLE = {"name", "offset", "size", "hasRank", "debugMetadataIndex", "externalBuffer", "detailsType"}
_WEIGHTS = 64  # a buffer of more bytes holds no sizes


def mutant(model, random):
    """Without a checksum. The interpreter takes no such file, so one for it gets a fitting one."""
    bare = without_trailer(model, "model") if model.endswith(b"ADPLACE1") else model
    mutate = _with_other_bytes if random.random() < 0.4 else _with_other_field
    damaged = mutate(bare, random)
    return with_trailer(damaged, "TfLite") if b"ADPLACE1TfLite" in model else damaged


def _other_number(number, random):
    near = (number + 1, number - 1, number * 2, number // 2, number ^ 1 << random.randrange(32))
    return random.choice(near if random.random() < 0.5 else _EXTREMES)


def _with_other_bytes(model, random):
    content = bytearray(model)
    if random.random() < 0.05:
        return model[: random.randrange(len(model))]
    for _ in range(random.choice((1, 1, 2, 4))):
        # Tables are small numbers, and so are found among the weights by their zeros.
        for _ in range(20):
            at = random.randrange(len(model) // 4) * 4
            if 0 in model[at : at + 4]:
                break
        if random.random() < 0.5:
            content[at + random.randrange(4)] = random.randrange(256)
        else:
            (word,) = struct.unpack_from("<i", content, at)
            struct.pack_into("<I", content, at, _other_number(word, random) % 2**32)
    return bytes(content)


def _with_other_field(content, random):
    while True:
        model = schema.ModelT.InitFromPackedBuf(content)
        places = list(_places(model))
        for owner, name in dict.fromkeys(random.choices(places, k=random.choice((1, 1, 1, 2)))):
            setattr(owner, name, _other_value(getattr(owner, name), random))
        builder = flatbuffers.Builder()
        try:
            builder.Finish(model.Pack(builder), b"TFL3")
        except (TypeError, OverflowError):  # the field cannot hold that
            continue
        return bytes(builder.Output())


def _places(table):
    for name, value in vars(table).items():
        is_array = isinstance(value, np.ndarray)
        if value is None or name in _IDLE or (name == "data" and len(value) > _WEIGHTS):
            continue
        yield from [(table, name)] * (3 if is_array else 1)
        if name == "customOptions" and bytes(value[4:8]) == b"TFL3":
            yield from [(table, name)] * 40
        for each in value if isinstance(value, list) else [value]:
            if hasattr(each, "Pack"):
                yield from _places(each)


def _other_value(value, random):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return _other_number(value, random) if random.random() < 0.6 else random.randrange(162)
    if isinstance(value, float):
        return random.choice((*_REALS, value * 1000))
    if not isinstance(value, np.ndarray | list) or not len(value) or random.random() < 0.05:
        return None
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        return np.frombuffer(_other_data(value.tobytes(), random), np.uint8)
    items = value.tolist() if isinstance(value, np.ndarray) else list(value)
    at, other, how = random.randrange(len(items)), random.randrange(len(items)), random.random()
    if how < 0.15:
        del items[at]
    elif how < 0.3:
        items.insert(at, items[other])
    elif how < 0.4 or isinstance(value, list):
        items[at], items[other] = items[other], items[at]
    else:
        items[at] = _other_value(items[at], random)
    return items


def _other_data(data, random):
    if data[4:8] == b"TFL3":
        return mutant(data, random)
    return _with_other_bytes(data, random) if len(data) >= 4 else data * 2
