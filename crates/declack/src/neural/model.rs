use std::sync::{Arc, LazyLock};

use super::file::{Arrays, ModelError};
use super::network::NeuralLayers;
#[cfg(feature = "studio")]
use super::studio::StudioLayers;

/// A network's trained weights, for [`Stream::with_model`](crate::Stream::with_model).
///
/// Clones share their data, so one model serves many streams.
#[derive(Clone)]
pub struct Model {
    pub(super) neural: Arc<NeuralLayers>,
    #[cfg(feature = "studio")]
    pub(super) studio: Option<Arc<StudioLayers>>,
    checksum: u32,
}

impl Model {
    /// Loads the bytes of a `neural.model`. If those of its `studio.model` follow, it is a `studio`.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, ModelError> {
        let arrays = Arrays::read(&mut bytes, "neural", 0)?;
        let model = Self {
            neural: Arc::new(NeuralLayers::read(&arrays)?),
            #[cfg(feature = "studio")]
            studio: None,
            checksum: arrays.checksum,
        };
        match bytes {
            [] => Ok(model),
            #[cfg(feature = "studio")]
            _ => model.with_studio(bytes),
            #[cfg(not(feature = "studio"))]
            _ => Err(ModelError::TooLong),
        }
    }

    #[cfg(feature = "studio")]
    fn with_studio(self, mut bytes: &[u8]) -> Result<Self, ModelError> {
        let arrays = Arrays::read(&mut bytes, "studio", self.checksum)?;
        if !bytes.is_empty() {
            return Err(ModelError::TooLong);
        }
        Ok(Self {
            studio: Some(Arc::new(StudioLayers::read(&arrays, &self.neural)?)),
            checksum: arrays.checksum,
            ..self
        })
    }

    /// The built-in model of [`Method::Neural`](crate::Method::Neural).
    pub fn neural() -> Self {
        static LOADED: LazyLock<Model> = LazyLock::new(|| {
            Model::from_bytes(include_bytes!("../../data/neural.model")).expect("the tests load it")
        });
        LOADED.clone()
    }

    /// The built-in model of [`Method::Studio`](crate::Method::Studio).
    #[cfg(feature = "studio")]
    pub fn studio() -> Self {
        static LOADED: LazyLock<Model> = LazyLock::new(|| {
            let bytes = include_bytes!("../../data/studio.model");
            Model::neural()
                .with_studio(bytes)
                .expect("the tests load it")
        });
        LOADED.clone()
    }

    /// The method that runs it.
    pub fn method(&self) -> crate::Method {
        #[cfg(feature = "studio")]
        if self.studio.is_some() {
            return crate::Method::Studio;
        }
        crate::Method::Neural
    }

    /// The CRC-32 that ends its file, which tells one training run's weights from another's.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Model({}, {:08x})", self.method(), self.checksum)
    }
}
