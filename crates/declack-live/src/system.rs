//! Picks the host for this system.

use crate::{Error, Host};

/// The sound server on Linux, or else the system's own audio interface.
pub fn connect() -> Result<Box<dyn Host>, Error> {
    let server = connect_to_server();
    #[cfg(any(not(target_os = "linux"), feature = "alsa"))]
    return Ok(server.unwrap_or_else(|_| Box::new(cpal::default_host())));
    #[cfg(all(target_os = "linux", not(feature = "alsa")))]
    server.map_err(|error| Error::NoAlsa(error.into()))
}

/// PipeWire or PulseAudio: the hosts that can have a virtual microphone.
pub fn connect_to_server() -> Result<Box<dyn Host>, Error> {
    #[cfg(target_os = "linux")]
    return Ok(Box::new(crate::pulse::Server::connect()?));
    #[cfg(not(target_os = "linux"))]
    Err(Error::NoVirtualMicrophone)
}
