//! The text of LIBSVM's model file.

use super::{LibsvmModel, SvmType};
use crate::error::{Error, Result};
use crate::exec::Runtime;
use crate::kernel::{Kernel, KernelKind};
use crate::model::Task;
use crate::text::Output;
use crate::text::header::{Header, Vocabulary, name_of, put_field};
use crate::text::number::put_exact;
use crate::text::parser::MAX_INDEX;
use crate::text::source::Source;
use crate::text::table::Table;
use crate::text::writer::{put_entry, write_lines};

const VOCABULARY: Vocabulary = Vocabulary {
    library: "LIBSVM",
    keys: &[
        "svm_type",
        "kernel_type",
        "degree",
        "gamma",
        "coef0",
        "nr_class",
        "total_sv",
        "rho",
        "label",
        "probA",
        "probB",
        "prob_density_marks",
        "nr_sv",
    ],
    end: "SV",
};

/// In the order of `-s`.
pub(super) const TYPES: [(&str, SvmType); 5] = [
    ("c_svc", SvmType::Svc),
    ("nu_svc", SvmType::NuSvc),
    ("one_class", SvmType::OneClass),
    ("epsilon_svr", SvmType::Svr),
    ("nu_svr", SvmType::NuSvr),
];

const KERNELS: [(&str, Option<KernelKind>); 5] = [
    ("linear", Some(KernelKind::Linear)),
    ("polynomial", Some(KernelKind::Poly)),
    ("rbf", Some(KernelKind::Rbf)),
    ("sigmoid", Some(KernelKind::Sigmoid)),
    ("precomputed", None),
];

fn read_kernel(header: &Header) -> Result<Option<Kernel>> {
    let Some(kind) = header.choice("kernel_type", &KERNELS)? else { return Ok(None) };
    let mut kernel = Kernel { kind, gamma: 1.0, coef0: 0.0, degree: 3 };
    for &key in kind.parameters() {
        match key {
            "degree" => kernel.degree = header.count(key)? as u32,
            "gamma" => kernel.gamma = header.number(key)?,
            _ => kernel.coef0 = header.number(key)?,
        }
    }
    Ok(Some(kernel))
}

impl LibsvmModel {
    /// Reads a model file.
    pub fn read(source: Source, runtime: &Runtime) -> Result<Self> {
        let name = source.name().to_owned();
        let header = Header::read(source, &VOCABULARY)?;
        let (svm_type, total) = (header.choice("svm_type", &TYPES)?, header.count("total_sv")?);
        let (labels, class_sizes, pairs) = if svm_type.task() == Task::Classification {
            let labels = header.labels()?;
            let classes = labels.len();
            (labels, header.counts("nr_sv", classes)?, classes.saturating_mul(classes - 1) / 2)
        } else {
            (Vec::new(), vec![total], 1)
        };
        if class_sizes.iter().map(|&size| size as u64).sum::<u64>() != total as u64 {
            return Err(header.error("nr_sv", format_args!("does not add up to total_sv, {total}")));
        }
        let mut model = Self {
            svm_type,
            kernel: read_kernel(&header)?,
            labels,
            class_sizes,
            rho: header.numbers("rho", pairs)?,
            sigmoids: None,
            vectors: Table::default(),
            noise_scale: None,
            density_marks: None,
        };
        match svm_type.task() {
            Task::Classification if header.has("probA") => {
                model.sigmoids = Some((header.numbers("probA", pairs)?, header.numbers("probB", pairs)?));
            }
            Task::Regression if header.has("probA") => model.noise_scale = Some(header.number("probA")?),
            Task::OneClass if header.has("prob_density_marks") => {
                model.density_marks = header.numbers("prob_density_marks", 10)?.try_into().ok();
            }
            _ => {}
        }
        model.vectors = header.body(total, model.coefficient_columns(), runtime)?;
        let is_serial = |vector| match model.vectors.row(vector) {
            ([0], &[serial]) => serial.fract() == 0.0 && (1.0..=f64::from(MAX_INDEX)).contains(&serial),
            _ => false,
        };
        if model.kernel.is_none() && !(0..total).all(is_serial) {
            return Err(Error::Format(format!("{name}: each vector of a precomputed model must be 0:serial_number")));
        }
        Ok(model)
    }

    /// Writes the model file. Unlike LIBSVM's, its support vectors keep every digit.
    pub fn write(&self, out: Output, runtime: &Runtime) -> Result<()> {
        out.write_all(&self.header()?)?;
        let (vectors, columns) = (&self.vectors, self.coefficient_columns());
        let numbers = columns + vectors.values.len() / vectors.rows().max(1);
        write_lines(out, (vectors.rows(), numbers), runtime, &|rows, text| {
            for row in rows {
                for &coefficient in &vectors.labels[row * columns..][..columns] {
                    put_exact(text, coefficient);
                    text.push(b' ');
                }
                let (indices, values) = vectors.row(row);
                for (&index, &value) in indices.iter().zip(values) {
                    put_entry(text, index as u32, value);
                    text.push(b' ');
                }
                text.push(b'\n');
            }
            Ok(())
        })
    }

    fn header(&self) -> Result<Vec<u8>> {
        let kernel = name_of(&KERNELS, self.kernel.map(|kernel| kernel.kind)).ok_or_else(|| {
            Error::Invalid("LIBSVM has only linear, poly, rbf, sigmoid and precomputed kernels".to_owned())
        })?;
        let svm_type = name_of(&TYPES, self.svm_type).unwrap_or_default();
        let mut header = format!("svm_type {svm_type}\nkernel_type {kernel}\n").into_bytes();
        let mut put = |key: &str, values: &[f64]| put_field(&mut header, key, values.iter().copied());
        if let Some(Kernel { kind, gamma, coef0, degree }) = self.kernel {
            let values = [("degree", degree.into()), ("gamma", gamma), ("coef0", coef0)];
            values
                .iter()
                .filter(|value| kind.parameters().contains(&value.0))
                .for_each(|&(key, value)| put(key, &[value]));
        }
        let is_classifier = self.svm_type.task() == Task::Classification;
        put("nr_class", &[if is_classifier { self.labels.len() as f64 } else { 2.0 }]);
        put("total_sv", &[self.vectors.rows() as f64]);
        put("rho", &self.rho);
        if is_classifier {
            put("label", &self.labels.iter().map(|&label| label.into()).collect::<Vec<_>>());
        }
        if let Some((slopes, offsets)) = &self.sigmoids {
            put("probA", slopes);
            put("probB", offsets);
        }
        self.noise_scale.inspect(|&scale| put("probA", &[scale]));
        self.density_marks.inspect(|marks| put("prob_density_marks", marks));
        if is_classifier {
            put("nr_sv", &self.class_sizes.iter().map(|&size| size as f64).collect::<Vec<_>>());
        }
        put("SV", &[]);
        Ok(header)
    }
}
