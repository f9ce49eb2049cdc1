"""Tiny structured problems with every output written out, independently of the core's decoders."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, pairwise, product

import numpy as np

from widemargin.structured import Alignment, AlignmentModel, ChainModel, ParseTreeModel, TaxonomyModel


@dataclass
class Task:
    """Subclasses list an input's outputs, give the loss, and score an output with a fitted machine's named weights."""

    model: object
    X: list
    y: list

    def features(self, machine, x, outputs):
        """Each output's joint features, as its scores under unit weights."""
        kept, columns = machine.coef_, []
        for machine.coef_ in np.eye(len(kept)):
            weights = machine.weights_
            columns.append([self.score(machine.model_, weights, x, output) for output in outputs])
        machine.coef_ = kept
        return np.transpose(columns)


class Chains(Task):
    def outputs(self, model, x, truth=None):
        return list(product(model.classes_, repeat=len(x)))

    def loss(self, truth, output):
        return sum(a != b for a, b in zip(truth, output, strict=True))

    def score(self, model, weights, x, output):
        labels = np.searchsorted(model.classes_, output)
        steps = sum(weights["transitions"][a, b] for a, b in pairwise(labels))
        return (
            (weights["emissions"][labels] * x).sum() + steps + weights["first"][labels[0]] + weights["last"][labels[-1]]
        )


def chains(random, labels=3, longest=3):
    X = [random.randn(random.randint(1, longest + 1), 2) for _ in range(max(labels, 6))]
    y = [[at % labels, *random.randint(labels, size=len(x) - 1)] for at, x in enumerate(X)]
    return Chains(ChainModel(), X, y)


PARENTS = {"cat": "pet", "dog": "pet", "pet": "animal", "owl": "animal", "oak": "plant", "fern": "plant", "rock": None}
HEIGHTS = {"pet": 1, "plant": 1, "animal": 2, None: 3}


def ancestors(node):
    return [] if node is None else [node, *ancestors(PARENTS.get(node))]


class Taxonomy(Task):
    def outputs(self, model, x, truth=None):
        return ["cat", "dog", "owl", "oak", "fern", "rock", "pet"]

    def loss(self, truth, output):
        if truth == output or self.model.loss == "zero_one":
            return int(truth != output)
        return HEIGHTS[next((node for node in ancestors(truth) if node in ancestors(output)), None)]

    def score(self, model, weights, x, output):
        rows = [model.nodes_.index(node) for node in ancestors(output)]
        return (weights["coef"][rows] @ x + weights["intercept"][rows]).sum()


def taxonomy(random, **options):
    y = ["pet", *random.choice(["cat", "dog", "owl", "oak", "rock"], 11).tolist()]
    return Taxonomy(TaxonomyModel(PARENTS, **options), random.randn(12, 2), y)


def spans(tree, start=0):
    """Each node's label, start, end and rule."""
    if isinstance(tree[1], str):
        return [(tree[0], start, start + 1, f"{tree[0]} -> {tree[1]!r}")]
    left = spans(tree[1], start)
    right = spans(tree[2], left[0][2])
    return [(tree[0], start, right[0][2], f"{tree[0]} -> {tree[1][0]} {tree[2][0]}"), *left, *right]


def all_trees(words):
    if len(words) == 1:
        return [(label, words[0]) for label in "AB"]
    halves = (product("AB", all_trees(words[:cut]), all_trees(words[cut:])) for cut in range(1, len(words)))
    return [tree for trees in halves for tree in trees]


def rules(tree):
    return Counter([f"-> {tree[0]}", *(span[3] for span in spans(tree))])


class Parses(Task):
    def outputs(self, model, x, truth=None):
        seen = {rule for tree in self.y for rule in rules(tree)}
        return [tree for tree in all_trees(x) if rules(tree).keys() <= seen]

    def loss(self, truth, output):
        return len({span[:3] for span in spans(truth)} ^ {span[:3] for span in spans(output)})

    def score(self, model, weights, x, output):
        return sum(count * weights[rule] for rule, count in rules(output).items())


def parses(random, longest=3):
    X = [random.choice(["u", "v"], random.randint(1, longest + 1)).tolist() for _ in range(5)]
    return Parses(ParseTreeModel(), X, [(trees := all_trees(x))[random.randint(len(trees))] for x in X])


def all_alignments(x):
    query, *targets = x
    return [
        Alignment(list(zip(rows, columns, strict=True)), number)
        for number, target in enumerate(targets)
        for size in range(len(query) + 1)
        for rows, columns in product(combinations(range(len(query)), size), combinations(range(len(target)), size))
    ]


class Alignments(Task):
    def outputs(self, model, x, truth=None):
        if truth is None or model.loss == "pairs":
            return all_alignments(x)
        return [truth, *(output for output in all_alignments(x) if output.target != truth.target)]

    def loss(self, truth, output):
        if self.model.loss == "target":
            return int(truth.target != output.target)
        return len({(truth.target, pair) for pair in truth.pairs} ^ {(output.target, pair) for pair in output.pairs})

    def score(self, model, weights, x, output):
        query, target, place = x[0], x[1 + output.target], model.alphabet_.index
        matches = sum(weights["substitutions"][place(query[i]), place(target[j])] for i, j in output.pairs)
        posts = output.pairs if model.local else [(-1, -1), *output.pairs, (len(query), len(target))]
        gaps = [b[side] - a[side] - 1 for a, b in pairwise(posts) for side in (0, 1)]
        return matches + weights["gap"] * sum(gaps) + weights["gap_open"] * np.count_nonzero(gaps)


def alignments(random, longest=3, **options):
    X = [["".join(random.choice(["a", "c"], random.randint(longest + 1))) for _ in range(3)] for _ in range(5)]
    y = [(outputs := all_alignments(x))[random.randint(len(outputs))] for x in X]
    return Alignments(AlignmentModel(**options), X, y)
