//! Reads rows in parallel: each thread takes a chunk of lines, parses it, and hands it in to be appended in turn.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::parser::{Dialect, Piece};
use super::source::{CHUNK_BYTES, Source, line_error};
use super::table::Table;
use crate::error::Result;
use crate::exec::Runtime;

/// Parsing a byte takes as long as this many multiply-adds.
const BYTE_WORK: f64 = 64.0;

/// Reads the rows of a [`Source`], all at once or in batches.
pub struct Reader<'a> {
    source: Source<'a>,
    dialect: Dialect,
}

/// Hands out numbered chunks.
struct Supply<'s, 'a> {
    source: &'s mut Source<'a>,
    chunks: usize,
    bytes_wanted: usize,
}

/// Puts the pieces back in order.
struct Assembly<'t> {
    name: String,
    table: &'t mut Table,
    /// The bytes of text that the table will hold, if known.
    expected_bytes: Option<usize>,
    lines: usize,
    appended: usize,
    early: BTreeMap<usize, Piece>,
    spare: Vec<Piece>,
}

impl<'a> Reader<'a> {
    /// Starts at the source's next line.
    pub fn new(source: Source<'a>, dialect: Dialect) -> Self {
        Self { source, dialect }
    }

    /// Where the text comes from.
    pub fn source(&self) -> &Source<'a> {
        &self.source
    }

    /// All the rows that are left. An error names the first line at fault.
    pub fn read_all(&mut self, runtime: &Runtime) -> Result<Table> {
        let mut table = Table::default();
        self.read_batch(&mut table, usize::MAX, runtime)?;
        Ok(table)
    }

    /// Replaces `table` by the rows in about the next `bytes` of text. Returns whether there were any.
    pub fn read_batch(&mut self, table: &mut Table, bytes: usize, runtime: &Runtime) -> Result<bool> {
        table.clear();
        while self.append(table, bytes, runtime)? && table.rows() == 0 {}
        Ok(table.rows() > 0)
    }

    /// Returns whether there was any text.
    fn append(&mut self, table: &mut Table, bytes: usize, runtime: &Runtime) -> Result<bool> {
        let expected_bytes = self.source.size().map(|size| size.min(bytes));
        let (name, lines, dialect) = (self.source.name().to_owned(), self.source.lines, self.dialect);
        let (early, spare) = Default::default();
        let assembly = Mutex::new(Assembly { name, table, expected_bytes, lines, appended: 0, early, spare });
        let supply = Mutex::new(Supply { source: &mut self.source, chunks: 0, bytes_wanted: bytes });
        runtime.run(BYTE_WORK * expected_bytes.unwrap_or(bytes) as f64, |exec| {
            let work = || {
                let (mut text, mut piece) = (Vec::new(), Piece::default());
                while let Some(number) = { lock(&supply).next(&mut text)? } {
                    exec.check()?;
                    piece.parse(&text, dialect)?;
                    piece = lock(&assembly).accept(number, piece, text.len())?;
                    exec.advance(expected_bytes.map_or(0.0, |all| text.len() as f64 / all.max(text.len()) as f64));
                }
                Ok(())
            };
            exec.for_each(0..exec.threads(), |_| work().inspect_err(|_| lock(&supply).bytes_wanted = 0))
        })?;
        let (assembly, mut supply) = (lock(&assembly), lock(&supply));
        supply.source.lines = assembly.lines;
        Ok(supply.chunks > 0)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

impl Supply<'_, '_> {
    /// Fills `text`, and returns its number.
    fn next(&mut self, text: &mut Vec<u8>) -> Result<Option<usize>> {
        if self.bytes_wanted == 0 {
            return Ok(None);
        }
        self.source.next_chunk(text).inspect_err(|_| self.bytes_wanted = 0)?;
        if text.is_empty() {
            return Ok(None);
        }
        self.bytes_wanted = self.bytes_wanted.saturating_sub(text.len());
        self.chunks += 1;
        Ok(Some(self.chunks - 1))
    }
}

impl Assembly<'_> {
    /// Takes a piece that was parsed from `bytes` of text, and returns one to use next.
    fn accept(&mut self, number: usize, piece: Piece, bytes: usize) -> Result<Piece> {
        if let Some(all) = self.expected_bytes.filter(|_| number == 0 && piece.fault.is_none()) {
            self.table.expect(&piece.rows, 1.1 * all as f64 / bytes.max(CHUNK_BYTES) as f64);
        }
        self.early.insert(number, piece);
        while let Some(piece) = self.early.remove(&self.appended) {
            self.lines += piece.lines;
            if let Some(fault) = piece.fault {
                return Err(line_error(&self.name, self.lines, fault));
            }
            self.table.append(&piece.rows)?;
            self.appended += 1;
            self.spare.push(piece);
        }
        Ok(self.spare.pop().unwrap_or_default())
    }
}
