//! What a model file holds: a model, and whatever its host wants to keep with it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::container::{self, Arrays, damaged};
use super::kernel_model::{self, KernelDescription};
use super::output::write_atomically;
use crate::error::Result;
use crate::model::{KernelModel, LinearModel, Model};

const ANNEX_PREFIX: &str = "annex.";

/// What this crate stores without reading it. The Python package keeps an estimator's parameters and labels here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annex {
    /// Any text.
    pub text: String,
    /// Named blocks of bytes.
    pub blocks: BTreeMap<String, Vec<u8>>,
}

/// The contents of a model file. They reload to the same predictions, bit for bit.
pub struct ModelFile {
    /// The model.
    pub model: Model,
    /// What the host keeps with it.
    pub annex: Annex,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Description {
    Kernel(KernelDescription),
    Linear,
}

impl From<KernelModel> for ModelFile {
    fn from(model: KernelModel) -> Self {
        Self { model: Model::Kernel(Arc::new(model)), annex: Annex::default() }
    }
}

impl From<LinearModel<'static>> for ModelFile {
    fn from(model: LinearModel<'static>) -> Self {
        Self { model: Model::Linear(model), annex: Annex::default() }
    }
}

impl ModelFile {
    /// The file's bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut arrays = Arrays::default();
        let description = match &self.model {
            Model::Kernel(model) => Description::Kernel(kernel_model::describe(model, &mut arrays)),
            Model::Linear(model) => {
                arrays.add("weights", model.weights());
                arrays.add("intercepts", model.intercepts());
                Description::Linear
            }
        };
        arrays.add("annex", self.annex.text.as_bytes());
        self.annex.blocks.iter().for_each(|(name, bytes)| arrays.add(&format!("{ANNEX_PREFIX}{name}"), bytes));
        container::write(&description, arrays)
    }

    /// Reads what this release or an earlier one wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (description, arrays) = container::read(bytes)?;
        let model = match description {
            Description::Kernel(description) => Model::Kernel(Arc::new(kernel_model::read(description, &arrays)?)),
            Description::Linear => {
                Model::Linear(LinearModel::new(arrays.get("weights")?, arrays.get("intercepts")?).map_err(damaged)?)
            }
        };
        let blocks = arrays.names().filter_map(|name| Some((name.strip_prefix(ANNEX_PREFIX)?, name)));
        let blocks = blocks.map(|(short, name)| Ok((short.to_owned(), arrays.get(name)?))).collect::<Result<_>>()?;
        Ok(Self { model, annex: Annex { text: String::from_utf8(arrays.get("annex")?).map_err(damaged)?, blocks } })
    }

    /// Writes the file. A failure leaves any earlier file at `path` as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes()?)
    }

    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&std::fs::read(path)?)
    }
}
