"""Ranks the output of features.py, worst first: each step's speed-up over its fastest rival, and how its cost grows."""

import argparse

import numpy as np
import pandas

CELL = ["feature", "step", "form", "size"]
SIZES = ["small", "usual", "large"]
HEADINGS = {
    "Fit or call": ["fit", "call", "run", "dump", "MarginDisplay"],
    "Predict": ["predict", "transform"],
    "Scores": ["decision_function", "predict_proba"],
    "One row": ["predict one row"],
    "Load": ["load"],
}
"""The steps in each column of the manual's table."""


def cells(records: pandas.DataFrame) -> pandas.DataFrame:
    """Our record in each cell, with the fastest peer's or, where no peer ran, the fastest baseline's."""
    ours, rivals = records[records.role == "ours"], records[records.role != "ours"]
    best = rivals.sort_values(["role", "seconds"], ascending=[False, True]).drop_duplicates(CELL)
    joined = ours.merge(best, "left", on=CELL, suffixes=("", "_rival"))
    return joined.assign(ratio=joined.seconds_rival / joined.seconds)


def mean(ratios: pandas.Series) -> float:
    return float(np.exp(np.log(ratios).mean()))


def summary(step: pandas.DataFrame) -> pandas.Series:
    rated, by_size = step.dropna(subset="ratio"), step.pivot(index="form", columns="size", values="seconds")
    row = {"growth": (by_size["large"] / by_size["usual"]).max()} if {"large", "usual"} <= {*by_size} else {}
    row["megabytes"] = step.megabytes.max()
    if len(rated):
        worst = rated.loc[rated.ratio.idxmin()]
        row |= {"role": worst.role_rival, "rival": worst.library_rival, "worst": worst.ratio}
        row |= {"at": f"{worst.form} {worst['size']}", "seconds": worst.seconds}
        row |= rated.groupby("size").ratio.agg(mean).to_dict()
    return pandas.Series(row)


def ranking(found: pandas.DataFrame) -> pandas.DataFrame:
    table = pandas.DataFrame({key: summary(step) for key, step in found.groupby(["feature", "step"])}).T.infer_objects()
    table = table.reindex(columns=["role", *SIZES, "worst", "at", "seconds", "rival", "growth", "megabytes"])
    return table.sort_values(["role", "worst"], ascending=[False, True]).rename_axis(["feature", "step"])


def manual_table(found: pandas.DataFrame, role: str) -> str:
    """A row for each feature with such a rival: the mean speed-up over all forms and sizes, and the worst."""

    def figure(ratio: float) -> str:
        return np.format_float_positional(ratio, 2, fractional=False, trim="-")

    lines = [["Feature", "Beside", *HEADINGS], ["---"] * (2 + len(HEADINGS))]
    for feature, rows in found[found.role_rival == role].groupby("feature", sort=False):
        columns = (rows.ratio[rows.step.isin(steps)] for steps in HEADINGS.values())
        figures = [f"{figure(mean(ratios))} ({figure(ratios.min())})" if len(ratios) else "" for ratios in columns]
        rivals = rows.library_rival[rows.step.isin(HEADINGS["Fit or call"])]
        lines.append([feature, rivals.mode()[0], *figures])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", help="a CSV file from features.py")
    parser.add_argument("--format", choices=["text", "csv", "manual"], default="text")
    options = parser.parse_args()
    found = cells(pandas.read_csv(options.results))
    if options.format == "manual":
        print(manual_table(found, "peer"), manual_table(found, "baseline"), sep="\n\n")
    elif options.format == "csv":
        print(ranking(found).to_csv(float_format="%.3g"), end="")
    else:
        print(ranking(found).to_string(float_format="{:.3g}".format, na_rep="", sparsify=False))


if __name__ == "__main__":
    main()
