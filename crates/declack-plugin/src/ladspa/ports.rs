//! The order and description of the ports: the controls, the latency, then each channel's input
//! and output.

use std::ffi::{CStr, c_char, c_int};

use super::abi::{self, RangeHint};
use crate::controls::Control;

/// Some hosts want a value for every control, so a further port would break users' command lines.
pub const LATENCY: usize = Control::Sensitivity as usize;
/// The ports of the stereo plug-in. The mono plug-in leaves off the last two.
pub const MOST: usize = count(2);

pub const fn input(channel: usize) -> usize {
    LATENCY + 1 + 2 * channel
}

pub const fn output(channel: usize) -> usize {
    input(channel) + 1
}

pub const fn count(channels: usize) -> usize {
    input(channels)
}

pub struct Table {
    pub kinds: [c_int; MOST],
    pub names: [*const c_char; MOST],
    pub ranges: [RangeHint; MOST],
}

pub const MONO: Table = table(&[[c"Input", c"Output"]]);
pub const STEREO: Table = table(&[[c"Input L", c"Output L"], [c"Input R", c"Output R"]]);

const fn table(channels: &[[&'static CStr; 2]]) -> Table {
    // Hosts know the latency port by this name.
    let mut table = Table {
        kinds: [abi::CONTROL | abi::OUTPUT; MOST],
        names: [c"latency".as_ptr(); MOST],
        ranges: [RangeHint {
            hints: 0,
            lower: 0.0,
            upper: 0.0,
        }; MOST],
    };
    let mut port = 0;
    while port < LATENCY {
        let control = Control::ALL[port];
        table.kinds[port] = abi::CONTROL | abi::INPUT;
        table.names[port] = control.name().as_ptr();
        table.ranges[port].upper = control.max();
        table.ranges[port].hints = if control.is_switch() {
            abi::TOGGLED | abi::DEFAULT_0
        } else {
            abi::BOUNDED | abi::DEFAULT_MAXIMUM
        };
        port += 1;
    }
    let mut channel = 0;
    while channel < channels.len() {
        table.kinds[input(channel)] = abi::AUDIO | abi::INPUT;
        table.names[input(channel)] = channels[channel][0].as_ptr();
        table.kinds[output(channel)] = abi::AUDIO | abi::OUTPUT;
        table.names[output(channel)] = channels[channel][1].as_ptr();
        channel += 1;
    }
    table
}
