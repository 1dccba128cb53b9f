//! Inputs and outputs as a host lists them, and finding one by name.

use std::fmt::{self, Display, Write};

/// The name under which applications show the virtual microphone.
pub const VIRTUAL_MICROPHONE: &str = "declack microphone";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Input,
    Output,
}

impl Display for Direction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Input => "input",
            Self::Output => "output",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Real,
    /// A socket that reports nothing plugged into it.
    Unplugged,
    /// An input that carries what an output plays. It is used only if it is named.
    Monitor,
    /// A part of the virtual microphone. It is never used, or declack would hear itself.
    Own,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub direction: Direction,
    pub id: String,
    /// Tells a device from the same one after it has gone and come back, if the host can.
    pub serial: u32,
    pub description: String,
    pub rate: u32,
    pub kind: Kind,
    pub is_default: bool,
}

impl Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the {} {:?}", self.direction, self.description)
    }
}

/// The devices that a name fits best: by ID, else by description, else by a part of either.
pub fn matching(devices: &[Device], name: &str) -> Vec<Device> {
    let lowercase = name.to_lowercase();
    let has_part = |device: &Device| {
        [&device.id, &device.description]
            .iter()
            .any(|text| text.to_lowercase().contains(&lowercase))
    };
    let ways_to_match: [&dyn Fn(&Device) -> bool; 4] = [
        &|device| device.id == name,
        &|device| device.description == name,
        &|device| has_part(device) && device.kind != Kind::Monitor,
        &has_part,
    ];
    let found = ways_to_match.into_iter().map(|matches| {
        let usable = devices.iter().filter(|device| device.kind != Kind::Own);
        Vec::from_iter(usable.filter(|device| matches(device)).cloned())
    });
    (found.into_iter().find(|found| !found.is_empty())).unwrap_or_default()
}

/// Each device that the user may choose, on a new line.
pub fn table(devices: &[Device]) -> String {
    let mut text = String::new();
    for device in devices.iter().filter(|device| device.kind != Kind::Own) {
        let mark = if device.is_default { '*' } else { ' ' };
        let _ = write!(
            text,
            "\n  {mark} {} ({} Hz)  {}",
            device.description, device.rate, device.id
        );
    }
    text
}
