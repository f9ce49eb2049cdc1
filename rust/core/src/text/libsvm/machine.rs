//! Between LIBSVM's model and ours.
//!
//! LIBSVM's value is `sum - rho`, and zero counts as negative. Where our model would read a zero the other way, the
//! constant moves by one unit in the last place, so that even rows on the boundary keep their predictions.

use std::ops::Range;

use super::{LibsvmModel, SvmType};
use crate::data::{OwnedFloats, OwnedMatrix, RowReader};
use crate::error::{Result, ensure};
use crate::exec::try_with_capacity;
use crate::model::{Basis, Calibration, Decision, KernelModel, KernelParts, Task, column_for, pair_number, pairs};
use crate::text::columns::Columns;
use crate::text::labels::ascending;
use crate::text::table::{Table, make_room};

fn negated(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| -value).collect()
}

impl LibsvmModel {
    /// `labels` are those of a classifier's classes. `index_of` gives the feature index of each of the model's input
    /// columns, ascending; or, under a precomputed kernel, the serial number.
    pub fn new(svm_type: SvmType, model: &KernelModel, labels: &[i32], index_of: &dyn Fn(u32) -> i32) -> Result<Self> {
        let (count, task) = (model.support().len(), svm_type.task());
        let classes = if task == Task::Classification { model.class_sizes().len() } else { 0 };
        ensure!(
            model.task() == task && *model.decision() == Decision::Usual,
            "LIBSVM's file holds only a model with one output, whose classes are chosen by a one-vs-one vote"
        );
        ensure!(labels.len() == classes, "there are {} labels for {classes} classes", labels.len());
        let mut vectors = Table::default();
        let kernel = match model.basis() {
            Basis::Vectors(kernel, matrix) => {
                let (mut reader, last) = (RowReader::new(matrix.view()), model.input_width() as u32 - 1);
                let mut has_last = false;
                for vector in 0..count {
                    let entries = reader.entries(vector);
                    has_last |= entries.last().is_some_and(|entry| entry.0 == last);
                    // The file has no other place for the number of features.
                    let padding = (vector + 1 == count && !has_last).then_some((last, 0.0));
                    let entries = entries.iter().copied().chain(padding);
                    push_row(&mut vectors, entries.map(|(column, value)| (index_of(column), value)))?;
                }
                Some(*kernel)
            }
            basis => {
                ensure!(matches!(basis, Basis::Precomputed(_)), "LIBSVM's file cannot hold a callable kernel");
                model.support().iter().try_for_each(|&row| push_row(&mut vectors, [(0, index_of(row).into())]))?;
                None
            }
        };
        vectors.labels = transposed(model.coefficients(), count)?;
        let rho = |&intercept: &f64| -if task == Task::OneClass { intercept.next_up() } else { intercept };
        Ok(Self {
            svm_type,
            kernel,
            labels: labels.to_vec(),
            class_sizes: model.class_sizes().to_vec(),
            rho: model.intercepts().iter().map(rho).collect(),
            sigmoids: model.calibration().map(|sigmoids| (negated(&sigmoids.slopes), negated(&sigmoids.offsets))),
            vectors,
            noise_scale: None,
            density_marks: None,
        })
    }

    /// The indices of a file's row that the model reads: its vectors' features, or their serial numbers.
    pub fn columns(&self) -> Columns {
        if self.kernel.is_some() {
            return Columns::used_by(&self.vectors);
        }
        let indices: Vec<i32> = self.vectors.values.iter().map(|&serial| serial as i32).collect();
        let width = indices.iter().max().map_or(0, |&last| last as usize + 1);
        Columns::used_by(&Table { indices, width, ..Table::default() })
    }

    /// The model for input of `width` columns. `column_of` places each index of [`Self::columns`], in the same order.
    fn into_machine(self, width: usize, column_of: &dyn Fn(i32) -> i32) -> Result<KernelModel> {
        ensure!(
            self.labels.len() != 1,
            "the model was trained on one label, {}, and always predicts it",
            self.labels[0]
        );
        let (task, count) = (self.svm_type.task(), self.vectors.rows());
        let coefficients = transposed(&self.vectors.labels, self.coefficient_columns())?;
        let Table { mut indices, values, starts, .. } = self.vectors;
        let (basis, support) = match self.kernel {
            Some(kernel) => {
                indices.iter_mut().for_each(|index| *index = column_of(*index));
                let vectors = OwnedMatrix::new(OwnedFloats::F64(values), count, width, Some((indices, starts)))?;
                (Basis::Vectors(kernel, vectors), (0..count as u32).collect())
            }
            None => (Basis::Precomputed(width), values.iter().map(|&serial| column_of(serial as i32) as u32).collect()),
        };
        let intercept = |&rho: &f64| -if task == Task::OneClass { rho.next_up() } else { rho };
        let calibration =
            self.sigmoids.map(|(a, b)| Calibration { slopes: negated(&a), offsets: negated(&b), decides: false });
        let (class_sizes, intercepts) = (self.class_sizes, self.rho.iter().map(intercept).collect());
        KernelModel::new(KernelParts { task, basis, support, class_sizes, coefficients, intercepts, calibration })
    }

    /// The model for rows that went through [`Columns::project_keeping_norms`], or for the kernel values that
    /// [`Table::gather`] takes from [`Columns::indices`].
    pub fn into_compact_machine(self, columns: &Columns) -> Result<KernelModel> {
        let width = columns.indices().len() + usize::from(self.kernel.is_some());
        self.into_machine(width, &|index| columns.column_of(index).unwrap_or(-1))
    }

    /// The model for input whose column 0 is `first_index`, or serial number 1. The file does not give the `width`; by
    /// default it is the least that will do.
    pub fn into_plain_machine(self, first_index: u32, width: Option<usize>) -> Result<KernelModel> {
        let (first, columns) = (if self.kernel.is_some() { first_index as i32 } else { 1 }, self.columns());
        ensure!(columns.indices().iter().all(|&index| index >= first), "the model uses index 0: pass zero_based=True");
        let least = columns.indices().last().map_or(1, |last| (last - first) as usize + 1);
        let width = width.unwrap_or(least);
        ensure!(width >= least, "n_features was set to {width}, but the model uses {least} features");
        self.into_machine(width, &|index| index - first)
    }

    /// The support vectors of each class.
    fn groups(&self) -> Vec<Range<usize>> {
        self.class_sizes.iter().scan(0, |start, size| Some(std::mem::replace(start, *start + size)..*start)).collect()
    }

    /// Each pair of classes, or `(0, 1)` if there are none, with the coefficients of its sum that are not zero.
    pub fn pair_coefficients(&self) -> impl Iterator<Item = ((usize, usize), Vec<f64>)> {
        let (groups, columns) = (self.groups(), self.coefficient_columns());
        pairs(columns + 1).map(move |(first, second)| {
            let side = |(own, other): (usize, usize)| {
                let vectors = groups.get(own).cloned().unwrap_or_default();
                vectors.map(move |vector| self.vectors.labels[vector * columns + column_for(own, other)])
            };
            let both = [(first, second), (second, first)].into_iter().flat_map(side);
            ((first, second), both.filter(|&coefficient| coefficient != 0.0).collect())
        })
    }

    /// The same votes from classes in ascending order of label.
    pub fn with_sorted_labels(self) -> Result<Self> {
        let order = ascending(&self.labels);
        self.with_class_order(&order)
    }

    /// The same votes from classes in another order, which decides ties: `order` lists their present positions.
    pub fn with_class_order(self, order: &[usize]) -> Result<Self> {
        let (classes, mut sorted) = (self.labels.len(), order.to_vec());
        sorted.sort_unstable();
        ensure!(sorted.iter().copied().eq(0..classes), "the order must list each class once");
        if order == sorted {
            return Ok(self);
        }
        let (groups, mut vectors) = (self.groups(), Table::default());
        vectors.labels = try_with_capacity(self.vectors.labels.len())?;
        for (position, &own) in order.iter().enumerate() {
            for vector in groups[own].clone() {
                let coefficients = &self.vectors.labels[vector * (classes - 1)..];
                let others = order.iter().enumerate().filter(|other| other.0 != position);
                vectors.labels.extend(others.map(|(other_position, &other)| {
                    let keeps_sides = (own < other) == (position < other_position);
                    coefficients[column_for(own, other)] * if keeps_sides { 1.0 } else { -1.0 }
                }));
                let (indices, values) = self.vectors.row(vector);
                push_row(&mut vectors, indices.iter().copied().zip(values.iter().copied()))?;
            }
        }
        let by_pair = |values: &[f64], when_swapped: fn(f64) -> f64| -> Vec<f64> {
            let value = |(first, second): (usize, usize)| match first < second {
                true => values[pair_number(classes, first, second)],
                false => when_swapped(values[pair_number(classes, second, first)]),
            };
            pairs(classes).map(|(first, second)| value((order[first], order[second]))).collect()
        };
        Ok(Self {
            labels: order.iter().map(|&class| self.labels[class]).collect(),
            class_sizes: order.iter().map(|&class| self.class_sizes[class]).collect(),
            rho: by_pair(&self.rho, |rho| -rho.next_up()),
            sigmoids: self.sigmoids.as_ref().map(|(a, b)| (by_pair(a, |a| a), by_pair(b, |b| -b))),
            vectors,
            ..self
        })
    }
}

fn push_row(table: &mut Table, entries: impl IntoIterator<Item = (i32, f64)>) -> Result<()> {
    let entries = entries.into_iter();
    make_room(&mut table.indices, entries.size_hint().0)?;
    make_room(&mut table.values, entries.size_hint().0)?;
    for (index, value) in entries {
        table.indices.push(index);
        table.values.push(value);
        table.width = table.width.max(index as usize + 1);
    }
    table.starts.push(table.values.len() as i64);
    Ok(())
}

/// A matrix with rows of this length, column after column.
fn transposed(values: &[f64], row_length: usize) -> Result<Vec<f64>> {
    let mut out = try_with_capacity(values.len())?;
    (0..row_length).for_each(|column| out.extend(values.iter().skip(column).step_by(row_length)));
    Ok(out)
}
