//! `wm-scale`.

use std::io::{ErrorKind, IsTerminal, Write, stdout};

use widemargin::text::{Dialect, Interval, Scaling, check_writable, write_file};
use widemargin::{Error, Result};

use crate::arguments::{Arguments, open};
use crate::console::Console;
use crate::training::read_rows;
use crate::{Command, invalid};

/// Stands in for LIBSVM's `svm-scale`.
pub const SCALE: Command = Command {
    name: "wm-scale",
    summary: "Maps each feature's range to one interval, and prints the data. Stands in for svm-scale.",
    files: ("data_file", 1..=1),
    flags: &[
        ("-l lower", "the lower end of the interval (default -1)"),
        ("-u upper", "its upper end (default 1)"),
        ("-y lower upper", "scale the labels too, to this interval"),
        ("-s file", "save the ranges to this file"),
        ("-r file", "use the ranges and intervals that this file holds"),
    ],
    action: scale,
};

fn interval(lower: f64, upper: f64) -> Result<Interval> {
    let is_valid = lower < upper && (upper - lower).is_finite();
    let refuse = || invalid(format!("inconsistent lower/upper specification: {lower} to {upper}"));
    is_valid.then_some(Interval(lower, upper)).ok_or_else(refuse)
}

fn scale(arguments: &Arguments, console: &Console) -> Result<()> {
    let limits = interval(arguments.number("-l", -1.0)?, arguments.number("-u", 1.0)?)?;
    let label_limits =
        arguments.numbers("-y")?.first_chunk().map(|&[lower, upper]| interval(lower, upper)).transpose()?;
    if arguments.has("-r") && arguments.has("-s") {
        return Err(invalid("cannot use -r and -s simultaneously"));
    }
    let restored = arguments.path("-r").map(|path| Scaling::read(open(path)?)).transpose()?;
    let table = read_rows(&arguments.files[0], Dialect::ZERO_BASED, console)?;
    let own = Scaling::fit(&table, limits);
    if let Some((restored, path)) = restored.as_ref().zip(arguments.path("-r")) {
        for index in own.indices().iter().filter(|index| restored.indices().binary_search(index).is_err()) {
            console.warn(format_args!(
                "WARNING: feature index {index} appeared in file {} was not seen in the scaling factor file {}. \
                 The feature is scaled to 0.",
                arguments.files[0].display(),
                path.display()
            ));
        }
    }
    let mut scaling = restored.unwrap_or(own);
    scaling.labels = scaling.labels.or(label_limits.map(|limits| (limits, Interval::around(&table.labels))));
    if scaling.filled_zeros().saturating_mul(table.rows()) > 2 * table.values.len() {
        console.warn("WARNING: scaling fills in the many zeros. To keep non-negative data sparse, use -l 0.");
    }
    let print = || {
        console.hide_bar();
        match stdout().is_terminal() {
            true => scaling.write_scaled(&mut stdout(), &table, &console.runtime()),
            false => console.stage("scaling", |runtime| scaling.write_scaled(&mut stdout(), &table, &runtime)),
        }?;
        Ok(stdout().flush()?)
    };
    let Some(path) = arguments.path("-s") else { return print() };
    check_writable(path)?;
    match print() {
        // A reader such as `head` may leave early, and the ranges are still good.
        Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => {
            write_file(path, |out| scaling.write(out)).and(Err(error.into()))
        }
        printed => printed.and_then(|()| write_file(path, |out| scaling.write(out))),
    }
}
