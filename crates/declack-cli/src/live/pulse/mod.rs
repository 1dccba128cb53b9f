//! PipeWire and PulseAudio, through the protocol that both serve. It needs no C library to build.

mod connection;
mod stream;
pub mod virtual_mic;

use std::any::Any;
use std::ffi::CString;
use std::sync::Arc;

use anyhow::Result;
use pulseaudio::protocol::{Command, SampleSpec, ServerInfo, SinkInfoList, SourceInfoList};

use self::connection::Connection;
use super::host::{Callback, Device, Direction, Health, Host};

/// Speech needs no more than this rate, and the server converts from a faster device.
const MAX_RATE: u32 = 48_000;

pub struct Server(Connection);

impl Server {
    pub fn connect() -> Result<Self> {
        Ok(Self(Connection::open(c"declack")?.0))
    }
}

impl Host for Server {
    /// Leaves out the virtual microphone's own devices, so that it is never fed its own output.
    fn devices(&mut self, direction: Direction) -> Result<Vec<Device>> {
        let server: ServerInfo = self.0.ask(Command::GetServerInfo)?;
        let default = match direction {
            Direction::Input => server.default_source_name,
            Direction::Output => server.default_sink_name,
        };
        let device =
            |name: CString, description: Option<CString>, spec: SampleSpec, is_monitor| Device {
                direction,
                id: name.to_string_lossy().into(),
                description: description
                    .as_ref()
                    .unwrap_or(&name)
                    .to_string_lossy()
                    .into(),
                rate: spec.sample_rate.clamp(declack::MIN_RATE, MAX_RATE),
                is_default: Some(name) == default,
                is_monitor,
            };
        let mut devices: Vec<Device> = if direction == Direction::Input {
            let sources: SourceInfoList = self.0.ask(Command::GetSourceInfoList)?;
            (sources.into_iter())
                .map(|source| {
                    let is_monitor = source.monitor_of_sink_index.is_some();
                    device(
                        source.name,
                        source.description,
                        source.sample_spec,
                        is_monitor,
                    )
                })
                .collect()
        } else {
            let sinks: SinkInfoList = self.0.ask(Command::GetSinkInfoList)?;
            (sinks.into_iter())
                .map(|sink| device(sink.name, sink.description, sink.sample_spec, false))
                .collect()
        };
        devices.retain(|device| !virtual_mic::DEVICES.contains(&device.id.as_str()));
        Ok(devices)
    }

    fn start(
        &self,
        device: &Device,
        callback: Callback,
        health: Arc<Health>,
    ) -> Result<Box<dyn Any>> {
        Ok(Box::new(stream::Stream::start(device, callback, health)?))
    }
}
