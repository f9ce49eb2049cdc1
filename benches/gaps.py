"""Ranks the output of features.py, worst first: each step's speed-up over its fastest rival, and how its cost grows."""

import argparse

import numpy as np
import pandas

CELL = ["feature", "step", "form", "size"]


def cells(records: pandas.DataFrame) -> pandas.DataFrame:
    """Our record in each cell, with the fastest peer's or, where no peer ran, the fastest baseline's."""
    ours, rivals = records[records.role == "ours"], records[records.role != "ours"]
    best = rivals.sort_values(["role", "seconds"], ascending=[False, True]).drop_duplicates(CELL)
    joined = ours.merge(best, "left", on=CELL, suffixes=("", "_rival"))
    return joined.assign(ratio=joined.seconds_rival / joined.seconds)


def summary(step: pandas.DataFrame) -> pandas.Series:
    rated, by_size = step.dropna(subset="ratio"), step.pivot(index="form", columns="size", values="seconds")
    row = {"growth": (by_size["large"] / by_size["usual"]).max()} if {"large", "usual"} <= {*by_size} else {}
    row["megabytes"] = step.megabytes.max()
    if len(rated):
        worst = rated.loc[rated.ratio.idxmin()]
        row |= {"role": worst.role_rival, "rival": worst.library_rival, "worst": worst.ratio}
        row |= {"at": f"{worst.form} {worst['size']}", "seconds": worst.seconds}
        row |= np.exp(np.log(rated.ratio).groupby(rated["size"]).mean()).to_dict()
    return pandas.Series(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", help="a CSV file from features.py")
    steps = cells(pandas.read_csv(parser.parse_args().results)).groupby(["feature", "step"])
    table = pandas.DataFrame({key: summary(step) for key, step in steps}).T.infer_objects()
    columns = ["role", "small", "usual", "large", "worst", "at", "seconds", "rival", "growth", "megabytes"]
    table = table.reindex(columns=columns).sort_values(["role", "worst"], ascending=[False, True])
    print(table.to_string(float_format="{:.3g}".format, na_rep="", sparsify=False))


if __name__ == "__main__":
    main()
