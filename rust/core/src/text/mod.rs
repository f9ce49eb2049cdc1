//! The text files of LIBSVM and LIBLINEAR: data, models and scaling ranges.
//!
//! ```
//! use widemargin::Runtime;
//! use widemargin::text::{Dialect, Reader, Source};
//!
//! let source = Source::new("example", &b"+1 1:0.5 3:2\n-1 2:1\n"[..])?;
//! let table = Reader::new(source, Dialect::ONE_BASED).read_all(&Runtime::default())?;
//! assert_eq!((table.matrix()?.columns(), &table.labels[..]), (3, &[1.0, -1.0][..]));
//! # Ok::<(), widemargin::Error>(())
//! ```

mod columns;
mod diagnosis;
#[cfg(test)]
mod fuzz;
mod header;
mod labels;
mod liblinear;
mod libsvm;
mod number;
mod parser;
mod reader;
mod scaling;
mod source;
mod table;
mod writer;

pub use crate::format::{Output, check_writable, write_file};
pub use columns::Columns;
pub use labels::Classes;
pub use liblinear::{LiblinearModel, Solver};
pub use libsvm::{LibsvmModel, SvmType};
pub use number::{General, put_exact};
pub use parser::{Dialect, Labels};
pub use reader::{Accept, Reader, Work};
pub use scaling::{Interval, Scaling};
pub use source::Source;
pub use table::Table;
pub use writer::{LineFormat, Targets, write_lines, write_samples};
