//! The model file: a safetensors file with one JSON document in its metadata. It holds data only.
//!
//! The document is `{"version": 2, "model": ...}`. The array `checksum` is the CRC-32 of the document, followed by the
//! name, element type and bytes of each other array in order of name.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use bytemuck::Pod;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const VERSION: u32 = 2;
const DOCUMENT_KEY: &str = "widemargin";
const CHECKSUM: &str = "checksum";

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

pub(super) trait Element: Pod {
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($element:ty => $dtype:ident),+) => {$(
        impl Element for $element {
            const DTYPE: Dtype = Dtype::$dtype;
        }
    )+};
}
elements!(u8 => U8, f32 => F32, f64 => F64, u32 => U32, i32 => I32, i64 => I64);

#[derive(Serialize, Deserialize)]
struct Document<M> {
    version: u32,
    model: M,
}

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::Format(format!("not a widemargin model, or a damaged one: {cause}"))
}

/// Named arrays, borrowed from a model or from a file.
#[derive(Default)]
pub(super) struct Arrays<'a>(BTreeMap<String, (Dtype, &'a [u8])>);

impl<'a> Arrays<'a> {
    pub fn add<E: Element>(&mut self, name: &str, values: &'a [E]) {
        self.0.insert(name.to_owned(), (E::DTYPE, bytemuck::cast_slice(values)));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn has<E: Element>(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|array| array.0 == E::DTYPE)
    }

    pub fn get<E: Element>(&self, name: &str) -> Result<Vec<E>> {
        let array = self.0.get(name).filter(|array| array.0 == E::DTYPE);
        array
            .map(|array| bytemuck::pod_collect_to_vec(array.1))
            .ok_or_else(|| damaged(format!("it has no {:?} array named {name}", E::DTYPE)))
    }

    fn checksum(&self, document: &str) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(document.as_bytes());
        for (name, (dtype, bytes)) in self.0.iter().filter(|array| array.0 != CHECKSUM) {
            [name.as_bytes(), dtype.to_string().as_bytes(), bytes].into_iter().for_each(|part| hasher.update(part));
        }
        hasher.finalize()
    }
}

pub(super) fn write(model: &impl Serialize, arrays: Arrays) -> Result<Vec<u8>> {
    let document = serde_json::to_string(&Document { version: VERSION, model }).map_err(damaged)?;
    let checksum = [arrays.checksum(&document)];
    let mut arrays: Arrays = arrays;
    arrays.add(CHECKSUM, &checksum);
    let view = |(name, (dtype, bytes)): (String, (Dtype, _))| {
        TensorView::new(dtype, vec![<[u8]>::len(bytes) * 8 / dtype.bitsize()], bytes).map(|view| (name, view))
    };
    let views: Vec<_> = arrays.0.into_iter().map(view).collect::<std::result::Result<_, _>>().map_err(damaged)?;
    safetensors::serialize(views, Some(HashMap::from([(DOCUMENT_KEY.to_owned(), document)]))).map_err(damaged)
}

pub(super) fn read<M: DeserializeOwned>(bytes: &[u8]) -> Result<(M, Arrays<'_>)> {
    for (first_word, library) in [("svm_type", "LIBSVM"), ("solver_type", "LIBLINEAR")] {
        if bytes.starts_with(first_word.as_bytes()) {
            let loader = format!("widemargin.io.load_{}_model", library.to_lowercase());
            return Err(Error::Format(format!("not a widemargin model, but {library}'s: in Python, use {loader}")));
        }
    }
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let document = header.metadata().as_ref().and_then(|entries| entries.get(DOCUMENT_KEY));
    let document = document.ok_or_else(|| damaged("its header describes no model"))?;
    let version = serde_json::from_str::<Document<serde::de::IgnoredAny>>(document).map_err(damaged)?.version;
    if version > VERSION {
        return Err(Error::Format(format!(
            "this model has format version {version}, but this release reads up to version {VERSION}: upgrade widemargin"
        )));
    }
    let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?.tensors();
    let arrays = Arrays(tensors.into_iter().map(|(name, view)| (name, (view.dtype(), view.data()))).collect());
    if arrays.get::<u32>(CHECKSUM)? != [arrays.checksum(document)] {
        return Err(damaged("its checksum does not match"));
    }
    Ok((serde_json::from_str::<Document<M>>(document).map_err(damaged)?.model, arrays))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_model_of_another_library_is_named() {
        let message = |text: &str| super::read::<()>(text.as_bytes()).err().unwrap().to_string();
        assert!(message("svm_type c_svc\n").contains("load_libsvm_model"));
        assert!(message("solver_type L2R_LR\n").contains("load_liblinear_model"));
    }
}
