"""Times every public feature beside its peers, in each form of input and at three sizes, and prints the seconds as CSV.

gaps.py ranks the result. It needs Linux, and the extras.
"""

import argparse
import csv
import re
import sys

from races import data, family, files, kernel, linear, structured, tools
from races.race import run

RACES = [race for module in (kernel, linear, family, structured, tools, files) for race in module.RACES]
SIZES = {"small": lambda usual: min(200, usual // 5), "usual": lambda usual: usual, "large": lambda usual: 10 * usual}
COLUMNS = ["feature", "step", "form", "size", "rows", "library", "role", "seconds", "stopped", "megabytes", "score"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that picks features by name")
    parser.add_argument("--forms", nargs="+", choices=data.FORMS, default=data.FORMS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--alone", action="store_true", help="leave out the peers and baselines")
    options = parser.parse_args()
    table = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
    table.writeheader()
    for race in RACES:
        if not re.search(options.pattern, race.name):
            continue
        for form in (form for form in race.forms if form in options.forms):
            for size in options.sizes:
                rows = SIZES[size](race.rows)
                sys.stdout.flush()  # or else each child would inherit the buffer
                for record in run(race, data.make(rows, form), options.alone):
                    cell = {"feature": race.name, "form": form, "size": size, "rows": rows}
                    table.writerow(cell | record | {"seconds": f"{record['seconds']:.3g}"})


if __name__ == "__main__":
    main()
