use std::path::PathBuf;

use declack::{Config, Controls, Method, Profile};
use serde::{Deserialize, Serialize};

use crate::Error;

/// The user's options, in the form that passes between processes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The value of `--input`.
    pub input: Option<String>,
    /// With none, the default profile is used if there is one.
    pub profiles: Vec<PathBuf>,
    pub method: String,
    /// `None` is no limit.
    pub limit_db: Option<f32>,
    pub keep_background: bool,
    pub sensitivity: f32,
}

impl Settings {
    pub fn new(
        input: Option<String>,
        profiles: Vec<PathBuf>,
        method: Method,
        controls: Controls,
    ) -> Self {
        Self {
            input,
            profiles,
            method: method.name().to_owned(),
            limit_db: Some(controls.limit_db).filter(|limit| limit.is_finite()),
            keep_background: controls.keep_background,
            sensitivity: controls.sensitivity,
        }
    }

    /// Fails if the engine cannot take these settings.
    pub fn check(&self) -> Result<(), Error> {
        declack::Stream::new(declack::MIN_RATE, 1, &self.config(&[])?)?;
        Ok(())
    }

    pub(crate) fn config(&self, profiles: &[Profile]) -> Result<Config, Error> {
        Ok(Config {
            method: self.method.parse()?,
            profiles: profiles.to_vec(),
            controls: Controls {
                limit_db: self.limit_db.unwrap_or(f32::INFINITY),
                keep_background: self.keep_background,
                sensitivity: self.sensitivity,
                ..Controls::default()
            },
        })
    }
}
