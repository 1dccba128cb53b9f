use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Listener, Microphone, Settings};

/// What a running service is doing. The counts are since it started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub pid: u32,
    pub background: bool,
    /// The chosen microphone, connected or not.
    pub microphone: Option<Microphone>,
    pub microphone_open: bool,
    /// The description of the device that is fed.
    pub output: String,
    pub settings: Settings,
    /// The files of the profiles in use.
    pub profiles: Vec<PathBuf>,
    pub bypass: bool,
    pub listen_to_removed: bool,
    pub listeners: Vec<Listener>,
    /// `None` while the microphone is closed.
    pub latency_ms: Option<u32>,
    /// `None` while the microphone is closed, and where the system sees to priorities.
    pub real_time: Option<bool>,
    pub hits: u32,
    pub dropouts: u32,
    /// Why the output is silent, or else why a file could not be used.
    pub problem: Option<String>,
}
