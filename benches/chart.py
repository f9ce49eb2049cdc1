"""Draws the fit speed-ups in a CSV file from compare.py: python benches/chart.py results.csv chart.png"""

import csv
import sys
from collections import defaultdict

import matplotlib.pyplot as plt

source, picture = sys.argv[1:]
fits: dict[str, dict[str, dict[str, float]]] = {"Kernel": defaultdict(dict), "Linear": defaultdict(dict)}
with open(source, newline="", encoding="utf-8") as file:
    for row in csv.DictReader(file):
        fits["Kernel" if row["predict"] else "Linear"][row["workload"]][row["library"]] = float(row["fit"])

figure, panels = plt.subplots(1, 2, figsize=(10, 4.6), layout="constrained", sharex=True)
for panel, (family, workloads) in zip(panels, fits.items(), strict=True):
    ours = {name: times.pop("widemargin") for name, times in workloads.items()}
    ratios = {name: min(times.values()) / ours[name] for name, times in workloads.items()}
    names = sorted(ratios, key=ratios.__getitem__)
    bars = panel.barh(names, [ratios[name] - 1 for name in names], left=1, color="#2a6f97")
    panel.bar_label(bars, [f"{ratios[name]:.1f}x" for name in names], padding=3)
    panel.set(title=f"{family} SVMs", xlabel="fastest peer's fit time / widemargin's", xscale="log", xlim=(1, 400))
    panel.xaxis.set_major_formatter("{x:.0f}x")
    panel.spines[["top", "right"]].set_visible(False)
figure.savefig(picture, dpi=100)
