//! Reads rows in parallel: each thread takes a chunk of lines, parses it, and hands it in to be accepted in turn.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::parser::{Dialect, Piece};
use super::source::{CHUNK_BYTES, Source, line_error};
use super::table::Table;
use crate::error::Result;
use crate::exec::Runtime;

/// Parsing a byte takes as long as this many multiply-adds.
const BYTE_WORK: f64 = 64.0;

/// Works on a few rows, on any thread.
pub type Work<'a, T> = &'a (dyn Fn(&mut Table) -> Result<T> + Sync);
/// Takes a few rows and the result of the work on them, in the order of the file.
pub type Accept<'a, T> = &'a mut (dyn FnMut(&Table, T) -> Result<()> + Send);

/// Reads the rows of a [`Source`]. An error names the first line at fault.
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
struct Assembly<'a, T> {
    name: String,
    accept: Accept<'a, T>,
    lines: usize,
    accepted: usize,
    early: BTreeMap<usize, (Piece, Option<Result<T>>)>,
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

    /// All the rows that are left.
    pub fn read_all(&mut self, runtime: &Runtime) -> Result<Table> {
        let mut table = Table::default();
        self.read_batch(&mut table, usize::MAX, runtime)?;
        Ok(table)
    }

    /// Replaces `table` by the rows in about the next `bytes` of text. Returns whether there were any.
    pub fn read_batch(&mut self, table: &mut Table, bytes: usize, runtime: &Runtime) -> Result<bool> {
        let chunks = self.source.size().map_or(0, |size| size.min(bytes) / CHUNK_BYTES);
        table.clear();
        loop {
            let mut append = |rows: &Table, ()| {
                // A first chunk that held a long line says little about the others.
                if table.rows() == 0 && rows.values.len() + rows.labels.len() < CHUNK_BYTES {
                    table.expect(rows, chunks + chunks / 8);
                }
                table.append(rows)
            };
            if !self.run(bytes, runtime, &|_| Ok(()), &mut append)? || table.rows() > 0 {
                return Ok(table.rows() > 0);
            }
        }
    }

    /// Passes all the rows that are left through `work`, a few at a time and in parallel, and then in their order to
    /// `accept`. They are still in the processor's cache, and the memory needed does not grow with the file.
    pub fn stream<T: Send>(&mut self, runtime: &Runtime, work: Work<T>, accept: Accept<T>) -> Result<()> {
        self.run(usize::MAX, runtime, work, accept).map(drop)
    }

    /// Deals with about `bytes` of text, and returns whether there was any.
    fn run<T: Send>(&mut self, bytes: usize, runtime: &Runtime, work: Work<T>, accept: Accept<T>) -> Result<bool> {
        let expected_bytes = self.source.size().map_or(bytes, |size| size.min(bytes));
        let (name, lines, dialect) = (self.source.name().to_owned(), self.source.lines, self.dialect);
        let assembly = Mutex::new(Assembly { name, accept, lines, accepted: 0, early: BTreeMap::new(), spare: vec![] });
        let supply = Mutex::new(Supply { source: &mut self.source, chunks: 0, bytes_wanted: bytes });
        runtime.run(BYTE_WORK * expected_bytes as f64, |exec| {
            let take_turns = || {
                let (mut text, mut piece) = (Vec::new(), Piece::default());
                // The braces release the lock before the body runs.
                while let Some(number) = { lock(&supply).next(&mut text)? } {
                    exec.check()?;
                    piece.parse(&text, dialect)?;
                    let result = (piece.fault.is_none() && piece.rows.rows() > 0).then(|| work(&mut piece.rows));
                    piece = lock(&assembly).hand_in(number, piece, result)?;
                    exec.advance(text.len() as f64 / expected_bytes.max(text.len()) as f64);
                }
                Ok(())
            };
            exec.for_each(0..exec.threads(), |_| take_turns().inspect_err(|_| lock(&supply).bytes_wanted = 0))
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

impl<T> Assembly<'_, T> {
    /// Takes a piece, and returns one to use next. After an error, no later piece is accepted.
    fn hand_in(&mut self, number: usize, piece: Piece, result: Option<Result<T>>) -> Result<Piece> {
        self.early.insert(number, (piece, result));
        while let Some((piece, result)) = self.early.remove(&self.accepted) {
            self.lines += piece.lines;
            if let Some(fault) = piece.fault {
                return Err(line_error(&self.name, self.lines, fault));
            }
            result.map_or(Ok(()), |result| (self.accept)(&piece.rows, result?))?;
            self.accepted += 1;
            self.spare.push(piece);
        }
        Ok(self.spare.pop().unwrap_or_default())
    }
}
