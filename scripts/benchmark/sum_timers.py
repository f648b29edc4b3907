"""The peer for timers: a plain script that adds up the JSON files in a folder."""

import collections
import json
import math
import sys
from pathlib import Path


def main(folder: Path) -> None:
    values: dict[str, list[float]] = collections.defaultdict(list)
    for path in folder.iterdir():
        for key, value in json.loads(path.read_bytes(), object_pairs_hook=list):
            values[key].append(value)
    json.dump({key: math.fsum(terms) for key, terms in values.items()}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
