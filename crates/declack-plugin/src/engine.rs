//! The library's stream, steered by a host's control values.

use declack::{Config, Controls, Error, Profile, Stream};

use crate::controls::{self, Values};

pub struct Engine {
    stream: Stream,
    /// `None` until the first block.
    controls: Option<Controls>,
}

impl Engine {
    pub fn new(rate: u32, channels: usize, profile: Option<Profile>) -> Result<Self, Error> {
        let config = Config {
            profiles: profile.into_iter().collect(),
            ..Config::default()
        };
        Ok(Self {
            stream: Stream::new(rate, channels, &config)?,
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

    pub fn process(&mut self, channel: usize, samples: &mut [f32]) -> Result<(), Error> {
        self.stream.process_channel(channel, samples)
    }
}
