"""CPU seconds to read a taxonomy of 111,110 labels in each of several layouts.

python scripts/benchmark/taxonomy_tables.py
"""

import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from germeval import InputError, read_taxonomy

CODES = sorted(steps for depth in range(1, 6) for steps in product("abcdefghij", repeat=depth))


def code(steps: tuple[str, ...], sign: str = ".") -> str:
    return sign.join(f"{ord(step) - 96:02}" for step in steps)


def names(steps: tuple[str, ...]) -> list[str]:
    return [f"Topic {''.join(steps[:end])}" for end in range(1, len(steps) + 1)]


LAYOUTS = {
    "edges": ["\t".join(names(c)[-2:]) for c in CODES if len(c) > 1],
    "paths": [" > ".join(names(c)) for c in CODES],
    "outline": ["  " * (len(c) - 1) + names(c)[-1] for c in CODES],
    "ids": ["id,parent,name", *(f"{code(c)},{code(c[:-1])},{names(c)[-1]}" for c in CODES)],
    "levels": ["Level 1,Level 2,Level 3,Level 4,Level 5", *(",".join(names(c)) for c in CODES)],
    "dotted codes": ["code,name", *(f"{code(c)},{names(c)[-1]}" for c in CODES)],
    "padded codes": ["Number,Text", *(f"{code(c, ''):0<10},{names(c)[-1]}" for c in CODES)],
    "unknown levels": ["Aa,Bb,Cc,Dd,Ee", *(",".join(names(c)) for c in CODES if len(c) == 5)],
    "vocabulary": [f"<http://example.org/{code(c)}>\t{names(c)[-1]}" for c in CODES],
}

with TemporaryDirectory() as folder:
    for layout, lines in LAYOUTS.items():
        (path := Path(folder, "taxonomy.txt")).write_text("\n".join(lines))
        start = time.process_time()
        try:
            taxonomy = read_taxonomy(path)
            result = f"{len(taxonomy):,} labels, {taxonomy.n_top:,} at the top"
        except InputError:
            result = "refused"
        print(f"{layout:15} {time.process_time() - start:5.2f} s  {result}")
