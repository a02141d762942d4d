//! Inference for small networks. Sums have a fixed order and round alike, so every processor gives the same bits.

mod attention;
mod dense;
mod functions;
mod unpadded;
mod volume;
mod weights;

pub use attention::Attention;
pub use dense::Dense;
pub use functions::{exp, relu, sigmoid, softmax};
pub use unpadded::{Plane, UnpaddedNetwork};
pub use volume::{Convolution, Features};
pub use weights::{MAX_MODEL_BYTES, ModelError, Weights};
