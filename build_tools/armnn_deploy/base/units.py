"""Sizes as people write them."""

import re

_UNITS = {"": 1, "k": 1000, "m": 1000**2, "g": 1000**3, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}


def parse_size(text: str) -> int:
    found = re.fullmatch(
        r"(\d{1,15}(?:\.\d+)?) ?([kmg]i?)?b?", re.sub(r"[,_](?=\d{3})", "", text.strip().lower())
    )
    if not found:
        raise ValueError(f"{text} is not a size such as 2750000, 800k, 2.5MB or 4MiB")
    return round(float(found[1]) * _UNITS[found[2] or ""])
