//! PipeWire and PulseAudio, through the system's libpulse.

mod anchor;
mod connection;
mod ffi;
mod pump;
mod stream;
mod virtual_mic;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use self::anchor::Anchor;
use self::connection::{Connection, DeviceInfo};
use crate::audio::bridge::Pace;
use crate::{Callback, Device, Direction, Error, Health, Host, Kind, Listener, VIRTUAL_MICROPHONE};

/// Speech needs no more than this rate, and the server converts from a faster device.
const MAX_RATE: u32 = 48_000;

pub struct Server {
    connection: Connection,
    is_feeder: bool,
    anchor: Anchor,
}

impl Server {
    pub fn connect() -> Result<Self, Error> {
        let connection = Connection::open()?;
        connection.subscribe()?;
        Ok(Self {
            connection,
            is_feeder: false,
            anchor: Anchor::default(),
        })
    }
}

impl Host for Server {
    fn devices(&mut self, direction: Direction) -> Result<Vec<Device>, Error> {
        // The default is read first, so that if it changed because a device went, the list shows it.
        let server = self.connection.server_info()?;
        let default = match direction {
            Direction::Input => server.default_source,
            Direction::Output => server.default_sink,
        };
        let describe = |info: DeviceInfo| Device {
            direction,
            kind: kind(&info),
            is_default: info.name == default,
            rate: info.rate.clamp(declack::MIN_RATE, MAX_RATE),
            description: info.description,
            id: info.name,
            serial: info.index,
        };
        let devices = self.connection.devices(direction)?;
        Ok(devices.into_iter().map(describe).collect())
    }

    fn start(
        &self,
        device: &Device,
        callback: Box<dyn Callback>,
        health: Arc<Health>,
    ) -> Result<Box<dyn Any>, Error> {
        Ok(Box::new(pump::Pump::start(device, callback, health)?))
    }

    fn pace(&self) -> Pace {
        Pace {
            block: pump::BLOCK,
            output_waits: true,
        }
    }

    fn wait_for_change(&mut self, longest: Duration) -> bool {
        self.connection.wait_for_news(longest)
    }

    fn keep_microphone(&mut self) -> Result<Device, Error> {
        if !self.is_feeder {
            virtual_mic::claim(&self.connection)?;
            self.is_feeder = true;
        }
        virtual_mic::keep(&self.connection)?;
        self.anchor.hold(&self.connection)?;
        Ok(Device {
            direction: Direction::Output,
            id: virtual_mic::SINK.into(),
            serial: 0,
            description: VIRTUAL_MICROPHONE.into(),
            rate: MAX_RATE,
            kind: Kind::Own,
            is_default: false,
        })
    }

    fn listeners(&mut self) -> Result<Vec<Listener>, Error> {
        let recorders = virtual_mic::listeners(&self.connection)?.into_iter();
        let listeners = recorders.map(|recorder| Listener {
            application: recorder.application,
            paused: recorder.is_paused,
        });
        Ok(listeners.collect())
    }

    fn remove_microphone(&mut self) -> Result<bool, Error> {
        virtual_mic::remove(&self.connection)
    }
}

fn kind(info: &DeviceInfo) -> Kind {
    if virtual_mic::DEVICES.contains(&info.name.as_str()) {
        Kind::Own
    } else if info.is_monitor {
        Kind::Monitor
    } else if info.is_unplugged {
        Kind::Unplugged
    } else {
        Kind::Real
    }
}
