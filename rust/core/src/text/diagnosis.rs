//! Says what a file is, once it has turned out not to be what was expected.

/// The most characters of a token that a message shows.
const SHOWN: usize = 40;

/// A token as a message shows it.
pub(super) fn quoted(token: &[u8]) -> String {
    let text = String::from_utf8_lossy(&token[..token.len().min(4 * SHOWN + 1)]);
    let shown: String = text.chars().take(SHOWN).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// What a file that starts like this is, if it is not text.
pub(super) fn foreign_format(start: &[u8]) -> Option<&'static str> {
    Some(match start {
        [b'P', b'K', 3, 4, ..] => "this is a spreadsheet (.xlsx, .ods) or another zip archive, not svmlight text",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "this is a spreadsheet (.xls), not svmlight text",
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => "this is a bzip2 file: decompress it first, or use gzip",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "this is an xz file: decompress it first, or use gzip",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "this is a Zstandard file: decompress it first, or use gzip",
        [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            "this looks like UTF-16 with no byte-order mark: save it as UTF-8"
        }
        _ if start.iter().take(1024).any(|byte| matches!(byte, 0..=8)) => "this is binary data, not text",
        _ => return None,
    })
}

/// What a line that was to hold a sample belongs to instead, given the token at which reading failed.
pub(super) fn why_misplaced(line: &[u8], token: &[u8]) -> Option<String> {
    const FORMAT: &str = "each line must read \"label index:value index:value ...\"";
    if let Some(format) = foreign_format(line) {
        return Some(format.to_owned());
    }
    let line = line.split(|&byte| byte == b'#').next()?;
    let fields = line.split(|byte| b",;| \t".contains(byte)).filter(|field| !field.is_empty());
    let is_pair = |field: &&[u8]| field.iter().filter(|&&byte| byte == b':').count() == 1;
    let is_table = fields.clone().count() > 1 + 2 * fields.clone().filter(is_pair).count();
    let what = match fields.clone().next()? {
        b"svm_type" | b"solver_type" => "this is a model file, not data; are the arguments in the right order?",
        first if first.eq_ignore_ascii_case(b"@relation") => &format!("this looks like an ARFF file, but {FORMAT}"),
        _ if is_table => &format!("this looks like CSV or another plain table, but {FORMAT}"),
        _ => return None,
    };
    Some(format!("cannot read {}: {what}", quoted(token)))
}
