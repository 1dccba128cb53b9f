//! Cleans a microphone as it speaks, into an output device or a virtual microphone.
//!
//! A [`Host`] lists and opens devices. A [`Session`] runs one microphone into one output, and
//! takes changes without a gap. A [`Service`] keeps a session going as devices and servers come
//! and go, and answers the requests of [`control`]. Nothing here prints.

pub mod audio;
mod choice;
pub mod control;
pub mod device;
#[cfg(target_os = "linux")]
mod dynamic;
mod error;
mod host;
mod lesson;
#[cfg(any(not(target_os = "linux"), feature = "alsa"))]
mod native;
mod open_device;
#[cfg(target_os = "linux")]
mod priority;
mod profiles;
#[cfg(target_os = "linux")]
mod pulse;
mod recorder;
mod service;
mod session;
mod settings;
mod status;
mod system;

pub use choice::{Choice, Microphone, Rule};
pub use device::{Device, Direction, Kind, VIRTUAL_MICROPHONE};
pub use error::Error;
pub use host::{Callback, Health, Host, Listener, Loss};
pub use profiles::Profiles;
pub use recorder::Recorder;
pub use service::{Mode, Service};
pub use session::{Reading, Session};
pub use settings::Settings;
pub use status::Status;
pub use system::{connect, connect_to_server};
