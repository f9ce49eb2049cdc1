//! Numbers to and from text.

use std::fmt::{self, Display};

/// Whole numbers of up to this many digits are exact in an `f64`.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; 23] = {
    let (mut powers, mut at) = ([1.0; 23], 1);
    while at < powers.len() {
        (powers[at], at) = (powers[at - 1] * 10.0, at + 1);
    }
    powers
};

/// The value of the digits at `at`, wrapped to 64 bits, and where they end.
#[inline(always)]
pub(super) fn digits(text: &[u8], mut at: usize) -> (u64, usize) {
    let mut value = 0u64;
    while let Some(digit @ 0..10) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit));
        at += 1;
    }
    (value, at)
}

/// The same for up to eight digits at once, which is quicker for a fraction. It finds none near the end of the text.
#[inline(always)]
fn eight_digits(text: &[u8], at: usize) -> (u64, usize) {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let word = text[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes)) ^ (EACH_BYTE * 0x30);
    let others = (word.wrapping_add(EACH_BYTE * (0x80 - 10)) | word) & (EACH_BYTE * 0x80);
    let count = others.trailing_zeros() / 8;
    let ones = word.unbounded_shl(64 - 8 * count);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, at + count as usize)
}

/// The finite number at `at` and where it ends, if it is spelled as C spells it and white space follows.
#[inline(always)]
pub(super) fn plain_number(text: &[u8], at: usize) -> Option<(f64, usize)> {
    let ends_at = |end: usize| text.get(end).is_some_and(|&byte| byte == b' ' || matches!(byte, b'\t' | b'\n' | b'\r'));
    if let Some(&[digit @ b'0'..=b'9', b' ']) = text[at..].first_chunk() {
        return Some((f64::from(digit - b'0'), at + 1));
    }
    let is_negative = *text.get(at)? == b'-';
    let start = at + usize::from(is_negative);
    let (whole, point) = digits(text, start);
    let (fraction, end) = if text.get(point) == Some(&b'.') { eight_digits(text, point + 1) } else { (0, point) };
    if start < point && end - start <= EXACT_DIGITS && ends_at(end) {
        // Both operands are exact, so the quotient is rounded correctly.
        let scale = POWERS_OF_TEN[(end - point).saturating_sub(1)];
        let size = (whole as i64 as f64 * scale + fraction as i64 as f64) / scale;
        return Some((f64::from_bits(size.to_bits() | u64::from(is_negative) << 63), end));
    }
    let (value, len) = fast_float2::parse_partial::<f64, _>(&text[at..]).ok()?;
    (value.is_finite() && ends_at(at + len)).then_some((value, at + len))
}

/// A finite number, also with Fortran's exponent or a typographic minus.
pub(super) fn parse_number(token: &[u8]) -> Option<f64> {
    let respelled = || str::from_utf8(token).ok()?.replace(['d', 'D'], "e").replace('\u{2212}', "-").parse().ok();
    fast_float2::parse(token).ok().or_else(respelled).filter(|value: &f64| value.is_finite())
}

#[inline]
pub(super) fn put_integer(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Appends the shortest text that reads back as this very number.
#[inline]
pub fn put_exact(out: &mut Vec<u8>, value: f64) {
    if value.abs() < POWERS_OF_TEN[EXACT_DIGITS] && value as i64 as f64 == value {
        put_integer(out, value as i64);
    } else {
        out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
}

/// A number as C's `%g` prints it.
#[derive(Clone, Copy, Debug)]
pub struct General(pub f64);

impl General {
    /// Appends the text of `%g`.
    #[inline]
    pub fn put(self, out: &mut Vec<u8>) {
        self.put_digits(out, 6);
    }

    /// Appends the text of `%.*g`, with 1 to 17 significant digits.
    pub(super) fn put_digits(self, out: &mut Vec<u8>, precision: usize) {
        let size = self.0.abs();
        if self.0.is_sign_negative() && !size.is_nan() {
            out.push(b'-');
        }
        if !size.is_finite() {
            return out.extend_from_slice(if size.is_nan() { b"nan" } else { b"inf" });
        }
        if size < POWERS_OF_TEN[precision] && size as i64 as f64 == size {
            return put_integer(out, size as i64);
        }
        let (significand, exponent) = round_quickly(size, precision).unwrap_or_else(|| round_exactly(size, precision));
        let mut buffer = itoa::Buffer::new();
        let all = buffer.format(significand);
        let significant = all.trim_end_matches('0').as_bytes();
        let is_fixed = (-4..precision as i32).contains(&exponent);
        if is_fixed && exponent < 0 {
            out.extend_from_slice(&b"0.000"[..(1 - exponent) as usize]);
            return out.extend_from_slice(significant);
        }
        let whole = if is_fixed { exponent as usize + 1 } else { 1 };
        out.extend_from_slice(&all.as_bytes()[..whole]);
        if significant.len() > whole {
            out.push(b'.');
            out.extend_from_slice(&significant[whole..]);
        }
        if !is_fixed {
            out.extend_from_slice(format!("e{exponent:+03}").as_bytes());
        }
    }
}

impl Display for General {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        self.put(&mut text);
        formatter.write_str(&String::from_utf8_lossy(&text))
    }
}

/// The leading digits and the power of ten of the first, unless one rounded product leaves them in doubt.
#[inline]
fn round_quickly(size: f64, precision: usize) -> Option<(u64, i32)> {
    let binary_exponent = (size.to_bits() >> 52) as i32 - 1023;
    // 1233 / 4096 is log10(2), so this is the decimal exponent or one less.
    let estimate = (binary_exponent * 1233) >> 12;
    let scaled_for =
        |exponent: i32| Some(size * POWERS_OF_TEN.get(usize::try_from(precision as i32 - 1 - exponent).ok()?)?);
    let exponent = estimate + i32::from(scaled_for(estimate)? >= POWERS_OF_TEN[precision]);
    let scaled = scaled_for(exponent)?;
    let rounded = (scaled + 0.5) as i64;
    let is_certain = precision <= 9 && (scaled - rounded as f64).abs() < 0.4999;
    let has_all_digits = scaled >= POWERS_OF_TEN[precision - 1] && (rounded as f64) < POWERS_OF_TEN[precision];
    (is_certain && has_all_digits).then_some((rounded as u64, exponent))
}

fn round_exactly(size: f64, precision: usize) -> (u64, i32) {
    let text = format!("{size:.*e}", precision - 1).replace('.', "");
    let parts = text.split_once('e').and_then(|(digits, exponent)| digits.parse().ok().zip(exponent.parse().ok()));
    parts.expect("this format has digits and an exponent")
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn general_numbers_are_those_of_printf() {
        let cases = [
            (0.0, "0"),
            (-1.0, "-1"),
            (96.15, "96.15"),
            (0.0001, "0.0001"),
            (0.00001234567, "1.23457e-05"),
            (100000.5, "100000"),
            (999999.5, "1e+06"),
            (0.99999999, "1"),
            (1200.0001, "1200"),
            (-1.5e300, "-1.5e+300"),
            (5e-324, "4.94066e-324"),
            (f64::NAN, "nan"),
        ];
        for (value, text) in cases {
            assert_eq!(General(value).to_string(), text);
        }
    }

    #[test]
    fn the_short_paths_agree_with_the_standard_library() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for _ in 0..50_000 {
            let digits = 10u64.pow(random.random_range(1..18));
            let text = format!("{}e{} ", random.random_range(1..digits), random.random_range(-30..5));
            let value: f64 = text.trim_end().parse().unwrap();
            for text in [format!("{text}followed"), format!("{value} followed"), format!("-{value:.7} followed")] {
                let (number, _) = text.split_once(' ').unwrap();
                assert_eq!(plain_number(text.as_bytes(), 0), Some((number.parse().unwrap(), number.len())));
            }
            assert!(round_quickly(value, 6).is_none_or(|rounded| rounded == round_exactly(value, 6)), "{value}");
            let mut exact = Vec::new();
            put_exact(&mut exact, value);
            assert_eq!(parse_number(&exact), Some(value));
        }
    }
}
