//! Parsing with a weighted context-free grammar: a tree's score is the sum of its rules' weights, decoded by CKY.

use std::collections::HashSet;
use std::ops::Range;

use super::inputs::{Decoding, Inputs, Structure, highest};
use super::sequences::Sequences;
use crate::error::{Result, ensure};
use crate::exec::Buffer;
use crate::solver::structured::Plane;

/// The time of a parse grows with the cube of this.
const MAX_WORDS: usize = 2000;

/// A grammar in Chomsky normal form. Symbols and words are numbered from zero, and each list ascends strictly.
#[derive(Clone, Debug)]
pub struct Grammar {
    /// For each symbol, whether its spans count in the loss. Those that only make a tree binary do not.
    pub visible: Vec<bool>,
    /// The rules `parent -> left right`, as `[left, right, parent]`.
    pub branches: Vec<[u32; 3]>,
    /// The rules `parent -> word`, as `[word, parent]`. A word with none may take any such parent, at no weight.
    pub lexicon: Vec<[u32; 2]>,
    /// The symbols that may span a sentence.
    pub roots: Vec<u32>,
}

struct Sentences {
    words: Sequences,
    grammar: Grammar,
    /// The branches with each left child.
    by_left: Vec<Range<usize>>,
    /// The symbols that may span a word.
    tags: Vec<u32>,
}

/// A symbol, the position of its first word, and its number of words.
type Node = (u32, usize, usize);

impl Inputs<'_> {
    /// Sentences to parse.
    ///
    /// An output lists each node's symbol and number of words, parents first and left before right. It is empty if the
    /// grammar has no tree for the sentence. The loss is the number of labelled spans that only one of two trees has.
    /// The weights are those of the branches, the lexicon and the roots.
    pub fn sentences(words: Sequences, grammar: Grammar) -> Result<Self> {
        let Grammar { visible, branches, lexicon, roots } = &grammar;
        let mut tags: Vec<u32> = lexicon.iter().map(|rule| rule[1]).collect();
        ensure!(
            branches.as_flattened().iter().chain(&tags).chain(roots).all(|&symbol| (symbol as usize) < visible.len()),
            "a rule names a symbol that the grammar does not have"
        );
        ensure!(
            branches.is_sorted_by(|a, b| a < b)
                && lexicon.is_sorted_by(|a, b| a < b)
                && roots.is_sorted_by(|a, b| a < b),
            "the rules of a grammar must be sorted, with none repeated"
        );
        for (example, length) in words.iter().map(<[u32]>::len).enumerate() {
            ensure!(
                (1..=MAX_WORDS).contains(&length),
                "X[{example}] has {length} words, but between 1 and {MAX_WORDS} are supported"
            );
        }
        tags.sort_unstable();
        tags.dedup();
        let by_left = (0..visible.len() as u32).map(|symbol| starting_with(branches, symbol)).collect();
        Self::of(Sentences { words, grammar, by_left, tags })
    }
}

/// The sorted rules whose first number is `key`.
fn starting_with<const N: usize>(rules: &[[u32; N]], key: u32) -> Range<usize> {
    rules.partition_point(|rule| rule[0] < key)..rules.partition_point(|rule| rule[0] <= key)
}

fn nodes(output: &[u32]) -> impl Iterator<Item = Node> {
    output.as_chunks().0.iter().scan(0, |position, &[symbol, width]| {
        let start = std::mem::replace(position, *position + usize::from(width == 1));
        Some((symbol, start, width as usize))
    })
}

/// The best score of each symbol over each span.
struct Chart {
    scores: Buffer<f64>,
    symbols: usize,
    words: usize,
}

impl Chart {
    /// Spans are stored by width, and then by start.
    fn cell(&self, start: usize, width: usize) -> usize {
        (width - 1) * (2 * self.words + 2 - width) / 2 + start
    }

    fn at(&self, start: usize, width: usize) -> &[f64] {
        &self.scores[self.cell(start, width) * self.symbols..][..self.symbols]
    }
}

impl Sentences {
    fn spans(&self, output: &[u32]) -> HashSet<Node> {
        nodes(output).filter(|node| self.grammar.visible[node.0 as usize]).collect()
    }

    /// The weight of each rule that a tree uses; `None` if it is no tree of the grammar over these words.
    fn rules(&self, words: &[u32], output: &[u32]) -> Option<Vec<usize>> {
        let (Grammar { branches, lexicon, roots, .. }, listed) = (&self.grammar, output.as_chunks::<2>().0);
        if output.len() != 4 * words.len() - 2 || listed[0][1] as usize != words.len() {
            return None;
        }
        let mut rules = vec![branches.len() + lexicon.len() + roots.binary_search(&output[0]).ok()?];
        for (at, (symbol, start, width)) in nodes(output).enumerate() {
            if width != 1 {
                let [left, left_width] = *listed.get(at + 1)?;
                let [right, right_width] = *listed.get(at + 2 * left_width as usize)?;
                (left_width.min(right_width) > 0 && left_width as usize + right_width as usize == width)
                    .then_some(())?;
                rules.push(branches.binary_search(&[left, right, symbol]).ok()?);
            } else if starting_with(lexicon, *words.get(start)?).is_empty() {
                self.tags.binary_search(&symbol).ok()?;
            } else {
                rules.push(branches.len() + lexicon.binary_search(&[words[start], symbol]).ok()?);
            }
        }
        Some(rules)
    }

    fn fill_chart(&self, with: Decoding, words: &[u32], truth: Option<&[u32]>) -> Result<Chart> {
        let Grammar { visible, branches, lexicon, .. } = &self.grammar;
        let (symbols, cells) = (visible.len(), words.len() * (words.len() + 1) / 2);
        let mut chart = Chart { scores: Buffer::zeroed(cells * symbols)?, symbols, words: words.len() };
        // Until a span's turn comes, its cell holds what the loss takes back from the true symbol.
        for (symbol, start, width) in nodes(truth.unwrap_or_default()).filter(|node| visible[node.0 as usize]) {
            let cell = chart.cell(start, width);
            chart.scores[cell * symbols + symbol as usize] = -2.0;
        }
        // The symbols that each cell can have, which are few of a large grammar's.
        let (mut possible, mut starts, mut best) = (Vec::new(), vec![0], vec![0.0; symbols]);
        for (width, start) in (1..=words.len()).flat_map(|width| (0..=words.len() - width).map(move |at| (width, at))) {
            if width >= 8 {
                with.exec.check()?;
            }
            best.fill(f64::NEG_INFINITY);
            match (width == 1).then(|| starting_with(lexicon, words[start])) {
                Some(rules) if rules.is_empty() => self.tags.iter().for_each(|&tag| best[tag as usize] = 0.0),
                Some(rules) => rules.for_each(|at| best[lexicon[at][1] as usize] = with.weights[branches.len() + at]),
                None => {}
            }
            for split in 1..width {
                let (cell, lefts) = (chart.cell(start, split), chart.at(start, split));
                let rights = chart.at(start + split, width - split);
                for &left in &possible[starts[cell]..starts[cell + 1]] {
                    let rules = Range::clone(&self.by_left[left as usize]);
                    for (&[_, right, parent], weight) in branches[rules.clone()].iter().zip(&with.weights[rules]) {
                        let (score, best) =
                            (lefts[left as usize] + rights[right as usize] + weight, &mut best[parent as usize]);
                        *best = if *best > score { *best } else { score };
                    }
                }
            }
            let cell = chart.cell(start, width);
            for ((out, best), &is_visible) in chart.scores[cell * symbols..].iter_mut().zip(&best).zip(visible) {
                *out += best + f64::from(is_visible && truth.is_some());
            }
            possible.extend((0..symbols as u32).filter(|&symbol| best[symbol as usize] > f64::NEG_INFINITY));
            starts.push(possible.len());
        }
        Ok(chart)
    }
}

impl Structure for Sentences {
    fn len(&self) -> usize {
        self.words.count()
    }

    fn dimensions(&self) -> usize {
        self.grammar.branches.len() + self.grammar.lexicon.len() + self.grammar.roots.len()
    }

    fn work(&self) -> f64 {
        let rules = (self.grammar.branches.len() + 64) as f64;
        self.words.iter().map(|words| (words.len() as f64 + 4.0).powi(3) / 12.0 * rules).sum()
    }

    fn allows(&self, example: usize, output: &[u32]) -> bool {
        self.rules(self.words.get(example), output).is_some()
    }

    fn describe(&self, example: usize, output: &[u32], factor: f64, plane: &mut Plane) {
        self.rules(self.words.get(example), output)
            .into_iter()
            .flatten()
            .for_each(|rule| plane.add_entry(rule, factor));
    }

    fn loss(&self, truth: &[u32], output: &[u32]) -> f64 {
        self.spans(truth).symmetric_difference(&self.spans(output)).count() as f64
    }

    fn decode(&self, with: Decoding, example: usize, truth: Option<&[u32]>) -> Result<Vec<u32>> {
        let (words, Grammar { branches, lexicon, roots, .. }) = (self.words.get(example), &self.grammar);
        let chart = self.fill_chart(with, words, truth)?;
        let (whole, root_weights) = (chart.at(0, words.len()), &with.weights[branches.len() + lexicon.len()..]);
        let (root, score) =
            highest(roots.iter().zip(root_weights).map(|(&root, weight)| (root, whole[root as usize] + weight)));
        let (mut output, mut pending) =
            (Vec::new(), Vec::from_iter(score.is_finite().then_some((root, 0, words.len()))));
        while let Some((symbol, start, width)) = pending.pop() {
            output.extend([symbol, width as u32]);
            if width > 1 {
                let rules = branches.iter().zip(with.weights).filter(|(rule, _)| rule[2] == symbol);
                let candidates = rules.flat_map(|(&[left, right, _], weight)| {
                    let chart = &chart;
                    (1..width).map(move |split| {
                        let (lefts, rights) = (chart.at(start, split), chart.at(start + split, width - split));
                        ((left, right, split), lefts[left as usize] + rights[right as usize] + weight)
                    })
                });
                let (left, right, split) = highest(candidates).0;
                pending.extend([(right, start + split, width - split), (left, start, split)]);
            }
        }
        Ok(output)
    }
}
