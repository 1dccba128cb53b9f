//! The library's stream, steered by a host's control values.

use declack::{Controls, Error, Profile, Replacement, Stream};

use crate::controls::{self, Values};

pub struct Engine {
    stream: Stream,
    /// `None` until the first block.
    controls: Option<Controls>,
}

/// Naming only the neural method lets the linker leave the others out.
fn stream(rate: u32, channels: usize, profile: Option<&Profile>) -> Result<Stream, Error> {
    let profiles = profile.map(std::slice::from_ref).unwrap_or_default();
    Stream::neural(rate, channels, profiles, Controls::default())
}

/// Prepares another profile for [`Engine::replace`], away from the audio thread.
pub fn replacement(
    rate: u32,
    channels: usize,
    profile: Option<&Profile>,
) -> Result<Replacement, Error> {
    stream(rate, channels, profile).map(Replacement::from)
}

impl Engine {
    pub fn new(rate: u32, channels: usize, profile: Option<&Profile>) -> Result<Self, Error> {
        Ok(Self {
            stream: stream(rate, channels, profile)?,
            controls: None,
        })
    }

    pub fn latency(&self) -> usize {
        self.stream.latency()
    }

    /// Forgets the audio so far.
    pub fn restart(&mut self) {
        self.controls = None;
    }

    /// Call before each block. The first block's values apply at once; later changes fade.
    pub fn steer(&mut self, values: Values) -> Result<(), Error> {
        let controls = controls::interpret(values);
        let before = self.controls.replace(controls);
        if before != Some(controls) {
            self.stream.set_controls(controls)?;
        }
        if before.is_none() {
            self.stream.reset();
        }
        Ok(())
    }

    /// Fades to another profile. It does nothing if `next` has already been used.
    pub fn replace(&mut self, next: &mut Replacement) -> Result<(), Error> {
        match self.stream.replace(next) {
            Err(Error::SpentReplacement) => Ok(()),
            outcome => outcome,
        }
    }

    pub fn process(&mut self, channels: &mut [&mut [f32]]) -> Result<(), Error> {
        self.stream.process_planar(channels)
    }
}
