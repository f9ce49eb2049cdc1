//! Chooses the variables of the next block: the worst violators, and the last block's free variables.

use super::problem::{scramble, unscramble};
use super::shrinking::is_settled;
use super::state::{Extremes, Slot, State};

/// Variables that are sampled to guess how bad a violator must be to stand a chance.
const SAMPLE: usize = 256;

/// Up to `size` of the `active` variables, ascending. `kept` are taken first.
pub(super) fn select(state: &State, active: &[u32], extremes: &[Extremes], kept: &[u32], size: usize) -> Vec<u32> {
    if active.len() <= size {
        return active.to_vec();
    }
    let mut taken = BitSet(vec![0; state.values.len().div_ceil(64)]);
    kept.iter().for_each(|&v| taken.insert(v));
    let open: Vec<_> = (0..).zip(extremes).filter(|(_, extremes)| extremes.gap() > 0.0).collect();
    let mut lists: Vec<Vec<u64>> = open
        .iter()
        .flat_map(|&(group, extremes)| violators(state, active, group, extremes, size / open.len()))
        .collect();
    // Short lists go first, and leave what they cannot use to the longer ones.
    lists.sort_by_key(Vec::len);
    let mut room = size - kept.len();
    for (left, mut list) in (1..=lists.len()).rev().zip(lists) {
        list.retain(|&key| !taken.contains(unscramble(key as u32)));
        let quota = (room / left).min(list.len());
        if quota < list.len() {
            list.select_nth_unstable(quota);
        }
        list[..quota].iter().for_each(|&key| taken.insert(unscramble(key as u32)));
        room -= quota;
    }
    taken.into_ascending()
}

/// Up to `count` unsettled variables that lie around the worst violator, in an `active` list ordered by neighbourhood.
pub(super) fn neighbours(state: &State, active: &[u32], extremes: &[Extremes], count: usize) -> Vec<u32> {
    let violation = |at: usize| {
        let slot = state.slot(active[at]);
        let middle = extremes[slot.group as usize].middle();
        (middle - slot.rise()).max(slot.fall() - middle)
    };
    let sample = (0..active.len()).step_by(4).map(|at| (violation(at), at));
    let centre = sample.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |entry| entry.1);
    let around = (0..active.len()).flat_map(|step| [centre.checked_sub(step + 1), Some(centre + step)]);
    let variables = around.flatten().filter_map(|at| active.get(at).copied());
    variables.filter(|&v| !is_settled(state.slot(v), extremes)).take(count).collect()
}

/// The `count` or so variables of a group that most want to rise, and those that most want to fall, as keys that sort
/// the worst first.
fn violators(state: &State, active: &[u32], group: u32, extremes: &Extremes, count: usize) -> [Vec<u64>; 2] {
    let violations = |slot: &Slot| match slot.group == group {
        true => [extremes.highest_fall - slot.rise(), slot.fall() - extremes.lowest_rise],
        false => [0.0; 2],
    };
    let sample: Vec<[f64; 2]> = state.sample(active, SAMPLE).map(violations).collect();
    let thresholds = [0, 1].map(|side| {
        let mut sample: Vec<f64> = sample.iter().map(|violations| violations[side]).collect();
        let rank = (count * sample.len() / active.len() + 2).min(sample.len() - 1);
        sample.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1.max(f64::MIN_POSITIVE)
    });
    // Branch-free: each variable is written, and kept only if it counts.
    let (mut candidates, mut found) = (vec![0; active.len()], 0);
    for &v in active {
        let [rise, fall] = violations(state.slot(v));
        candidates[found] = v;
        found += usize::from((rise >= thresholds[0]) | (fall >= thresholds[1]));
    }
    let scale = 1.0 / extremes.gap();
    [0, 1].map(|side| {
        let (mut keys, mut kept) = (vec![0; found], 0);
        for &v in &candidates[..found] {
            let violation = violations(state.slot(v))[side];
            keys[kept] = u64::from(!((violation * scale) as f32).to_bits()) << 32 | u64::from(scramble(v));
            kept += usize::from(violation >= thresholds[side]);
        }
        keys.truncate(kept);
        keys
    })
}

struct BitSet(Vec<u64>);

impl BitSet {
    fn insert(&mut self, item: u32) {
        self.0[item as usize / 64] |= 1 << (item % 64);
    }

    fn contains(&self, item: u32) -> bool {
        self.0[item as usize / 64] >> (item % 64) & 1 == 1
    }

    fn into_ascending(self) -> Vec<u32> {
        let mut items = Vec::new();
        for (first, mut word) in (0..).step_by(64).zip(self.0) {
            while word != 0 {
                items.push(first + word.trailing_zeros());
                word &= word - 1;
            }
        }
        items
    }
}
