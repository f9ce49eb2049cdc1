//! Chooses the variables of the next block: the worst violators, and the last block's free variables.

use super::problem::{scramble, unscramble};
use super::state::{Extremes, State};

/// Up to `size` of the `active` variables, ascending. `kept` are taken first.
pub(super) fn select(state: &State, active: &[u32], extremes: &[Extremes], kept: &[u32], size: usize) -> Vec<u32> {
    if active.len() <= size {
        return active.to_vec();
    }
    let mut chosen = kept.to_vec();
    let mut taken = vec![0u64; state.values.len().div_ceil(64)];
    let mut take = |v: u32| {
        let (word, bit) = (&mut taken[v as usize / 64], 1 << (v % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    };
    chosen.retain(|&v| take(v));

    let mut lists = violators(state, active, extremes);
    lists.sort_by_key(Vec::len);
    let count = lists.len();
    for (done, list) in lists.iter_mut().enumerate() {
        let quota = size.saturating_sub(chosen.len()) / (count - done);
        let best = list.len().min(quota + chosen.len());
        if best < list.len() {
            list.select_nth_unstable(best);
        }
        let mut fresh: Vec<u64> = list[..best]
            .iter()
            .copied()
            .filter(|&key| {
                let v = unscramble(key as u32);
                taken[v as usize / 64] >> (v % 64) & 1 == 0
            })
            .collect();
        if quota < fresh.len() {
            fresh.select_nth_unstable(quota);
            fresh.truncate(quota);
        }
        for v in fresh.into_iter().map(|key| unscramble(key as u32)) {
            taken[v as usize / 64] |= 1 << (v % 64);
            chosen.push(v);
        }
    }
    chosen.sort_unstable();
    chosen
}

/// For each group, the variables that should rise and those that should fall, as keys that sort the worst first.
fn violators(state: &State, active: &[u32], extremes: &[Extremes]) -> Vec<Vec<u64>> {
    let key = |share: f64, v: u32| u64::from(!(share as f32).to_bits()) << 32 | u64::from(scramble(v));
    let mut lists = Vec::new();
    for (group, extremes) in (0..).zip(extremes).filter(|(_, extremes)| extremes.gap() > 0.0) {
        let scale = 1.0 / extremes.gap();
        let (mut rising, mut falling) = (vec![0; active.len()], vec![0; active.len()]);
        let (mut rises, mut falls) = (0, 0);
        // Branch-free: each key is written, and kept only if it counts.
        for &v in active {
            let slot = state.slot(v);
            let (rise, fall) = (extremes.highest_fall - slot.rise(), slot.fall() - extremes.lowest_rise);
            (rising[rises], falling[falls]) = (key(rise * scale, v), key(fall * scale, v));
            rises += usize::from((rise > 0.0) & (slot.group == group));
            falls += usize::from((fall > 0.0) & (slot.group == group));
        }
        rising.truncate(rises);
        falling.truncate(falls);
        lists.extend([rising, falling]);
    }
    lists
}
