"""Parsing.

The core takes a grammar in Chomsky normal form, so trees are rewritten in a way that can be undone. Its symbols are:

- ``("node", A, B, ...)`` for a node A whose only child is B, and so on;
- ``("rest", parent, child, ...)`` for the last few children of a node that has more than two;
- ``("word", word)`` for a word that has siblings.
"""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .._common.types import Data, Floats
from ._builtin import BuiltinModel, Ragged, f1, numbering, pieces, ragged, sorted_if_possible

Symbol = tuple[Any, ...]


class _Node(NamedTuple):
    symbol: Symbol
    start: int
    width: int
    below: tuple[Any, ...]
    """The word, or the two children's symbols."""


def _is_tree(item: Any) -> bool:
    return isinstance(item, tuple | list)


def _symbol_and_children(item: Any) -> tuple[Symbol, Sequence[Any]]:
    if not _is_tree(item):
        return ("word", item), [item]
    labels, children = [], [item]
    while len(children) == 1 and _is_tree(children[0]):
        if len(children[0]) < 2 or _is_tree(children[0][0]):
            raise ValueError(f"A tree is a tuple of a label and at least one word or tree. Got {children[0]!r}.")
        labels.append(children[0][0])
        children = children[0][1:]
    return ("node", *labels), children


def _normal_form(tree: Any) -> list[_Node]:
    """The nodes of the binary tree, parents first and left before right."""
    if not _is_tree(tree):
        raise ValueError(f"A tree is a tuple of a label and at least one word or tree. Got {tree!r}.")
    # Sentences can be longer than Python's limit on recursion.
    pending, nodes, position = [_symbol_and_children(tree)], [], 0
    while pending:
        symbol, children = pending.pop()
        if len(children) == 1:
            nodes.append(_Node(symbol, position, 1, (children[0],)))
            position += 1
            continue
        left, *others = map(_symbol_and_children, children)
        parent = symbol[1] if symbol[0] == "rest" else symbol[-1]
        right = others[0] if len(others) == 1 else (("rest", parent, *(other[0] for other in others)), children[1:])
        nodes.append(_Node(symbol, position, 0, (left[0], right[0])))
        pending += [right, left]
    widths: list[int] = []
    for at in reversed(range(len(nodes))):
        widths.append(nodes[at].width or widths.pop() + widths.pop())
        nodes[at] = nodes[at]._replace(width=widths[-1])
    return nodes


def _tree(nodes: Sequence[tuple[Symbol, int]], words: Sequence[Any]) -> Any:
    """Undo `_normal_form`, given each node's symbol and width."""
    built: list[list[Any]] = []
    unused = list(words)
    for (kind, *labels), width in reversed(nodes):
        items = [unused.pop()] if width == 1 else built.pop() + built.pop()
        for label in reversed(labels) if kind == "node" else ():
            items = [(label, *items)]
        built.append(items)
    return built[0][0] if built else None


def _spans(trees: Data) -> list[set[Any]]:
    return [
        set() if tree is None else {node[:3] for node in _normal_form(tree) if node.symbol[0] == "node"}
        for tree in trees
    ]


def _name(symbol: Symbol) -> str:
    kind, *parts = symbol
    if kind == "rest":
        return f"{parts[0]}<{' '.join(map(_name, parts[1:]))}>"
    return "+".join(map(str, parts)) if kind == "node" else f"[{parts[0]}]"


class ParseTreeModel(BuiltinModel):
    """Parses with the rules of the training trees, each of which gets a weight. Decoded by CKY.

    Each ``X[i]`` lists the words of a sentence. ``y[i]`` is a tuple of a label and its children, which are words or
    more tuples, such as ``("S", ("NP", "she"), ("VP", "sings"))``. A word that training never saw may stand wherever
    a word can. A sentence that the rules cannot cover is predicted as None.

    The loss is the number of labelled spans that only one of two trees has, and the score is the F1 of all labelled
    spans. A node and its only child, if that is no word, count as one span with both labels.

    `StructuredSVM.weights_` maps each rule, such as ``"S -> NP VP"``, to its weight.

    Attributes
    ----------
    words_ : list
        The words seen in `fit`.
    """

    def _check_inputs(self, machine: Any, X: Data, *, reset: bool) -> list[list[Any]]:
        for at, sentence in enumerate(X):
            if isinstance(sentence, str) or not np.iterable(sentence):
                raise ValueError(f"X[{at}] must be a list of words. Got {sentence!r}.")
        return [sentence.tolist() if isinstance(sentence, np.ndarray) else list(sentence) for sentence in X]

    def _normal_forms(self, X: Any, y: Data) -> Iterator[list[_Node]]:
        for at, (sentence, tree) in enumerate(zip(X, y, strict=True)):
            nodes = _normal_form(tree)
            if (leaves := [node.below[0] for node in nodes if node.width == 1]) != sentence:
                raise ValueError(f"The words of y[{at}] are {leaves!r}, but those of X[{at}] are {sentence!r}.")
            yield nodes

    def _learn(self, X: Any, y: Data) -> None:
        trees = list(self._normal_forms(X, y))
        rules = dict.fromkeys((*node.below, node.symbol) for nodes in trees for node in nodes)
        self._symbols = sorted_if_possible(rule[-1] for rule in rules)
        self.words_ = sorted_if_possible(rule[0] for rule in rules if len(rule) == 2)
        symbols, words = numbering(self._symbols), numbering(self.words_)
        branches = sorted([symbols[symbol] for symbol in rule] for rule in rules if len(rule) == 3)
        self._branches = np.array(branches, np.uint32).reshape(-1, 3)
        self._lexicon = np.array(sorted((words[r[0]], symbols[r[1]]) for r in rules if len(r) == 2), np.uint32)
        self._roots = sorted({symbols[nodes[0].symbol] for nodes in trees})

    def _examples(self, X: Any) -> object:
        words = numbering(self.words_)
        return SimpleNamespace(
            words=ragged([[words.get(word, len(words)) for word in sentence] for sentence in X]),
            visible=[symbol[0] == "node" for symbol in self._symbols],
            branches=self._branches.ravel(),
            lexicon=self._lexicon.ravel(),
            roots=self._roots,
        )

    def _encode(self, X: Any, y: Data) -> Ragged:
        symbols = numbering(self._symbols)
        return ragged(
            [
                [number for node in nodes for number in (symbols.get(node.symbol, len(symbols)), node.width)]
                for nodes in self._normal_forms(X, y)
            ]
        )

    def _decode(self, X: Any, outputs: Ragged) -> list[Any]:
        nodes = [(self._symbols[symbol], width) for symbol, width in outputs[0].reshape(-1, 2).tolist()]
        return list(map(_tree, pieces(nodes, outputs[1] // 2), X))

    def _name_weights(self, coef: Floats) -> dict[str, Any]:
        names = list(map(_name, self._symbols))
        rules = [f"{names[parent]} -> {names[left]} {names[right]}" for left, right, parent in self._branches]
        rules += [f"{names[parent]} -> {self.words_[word]!r}" for word, parent in self._lexicon]
        rules += [f"-> {names[root]}" for root in self._roots]
        return dict(zip(rules, coef.tolist(), strict=True))

    def _losses(self, y: Data, found: Any) -> Floats:
        return np.array([len(a ^ b) for a, b in zip(_spans(y), _spans(found), strict=True)], float)

    def _score(self, y: Data, found: Any) -> float:
        return f1(_spans(y), _spans(found))
