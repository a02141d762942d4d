//! Reading a safetensors file.

use safetensors::{Dtype, SafeTensors};

pub const MAX_MODEL_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("it is no safetensors file, or is cut short ({0})")]
    Unreadable(String),
    #[error("it has {0} bytes; the limit is {MAX_MODEL_BYTES}")]
    TooLarge(usize),
    #[error("it is damaged: its numbers do not match their checksum")]
    Damaged,
    #[error("it holds the model \"{found}\", but \"{wanted}\" is needed")]
    OtherModel { found: String, wanted: String },
    #[error("it has no tensor {0}")]
    Missing(String),
    #[error("the tensor {name} has the shape {found:?}, but {wanted:?} is needed")]
    OtherShape { name: String, found: Vec<usize>, wanted: Vec<usize> },
    #[error("the tensor {0} must be of finite F16 or F32 numbers")]
    BadNumbers(String),
    #[error("the tensor {0} must be of numbers from 0.000001 to 10000")]
    BadScale(String),
}

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    /// The file's metadata may name its `model`, with a version, and have the `crc32` of all that follows the header.
    pub fn read(bytes: &'a [u8], model: &str) -> Result<Self, ModelError> {
        if bytes.len() > MAX_MODEL_BYTES {
            return Err(ModelError::TooLarge(bytes.len()));
        }
        let unreadable = |cause: safetensors::SafeTensorError| ModelError::Unreadable(cause.to_string());
        let (header, metadata) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let note = |key: &str| metadata.metadata().as_ref().and_then(|notes| notes.get(key));
        if let Some(found) = note("model").filter(|found| *found != model) {
            return Err(ModelError::OtherModel { found: found.clone(), wanted: model.into() });
        }
        if note("crc32").is_some_and(|sum| *sum != crc32fast::hash(&bytes[8 + header..]).to_string()) {
            return Err(ModelError::Damaged);
        }
        SafeTensors::deserialize(bytes).map(Self).map_err(unreadable)
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, ModelError> {
        let tensor = self.0.tensor(name).map_err(|_| ModelError::Missing(name.into()))?;
        if tensor.shape() != shape {
            return Err(ModelError::OtherShape {
                name: name.into(),
                found: tensor.shape().into(),
                wanted: shape.into(),
            });
        }
        let data = tensor.data();
        let numbers: Vec<f32> = match tensor.dtype() {
            Dtype::F32 => data.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect(),
            Dtype::F16 => {
                data.as_chunks().0.iter().map(|bytes| half::f16::from_le_bytes(*bytes).to_f32()).collect()
            }
            _ => vec![f32::NAN],
        };
        if numbers.iter().all(|number| number.is_finite()) {
            Ok(numbers)
        } else {
            Err(ModelError::BadNumbers(name.into()))
        }
    }
}
