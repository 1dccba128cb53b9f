//! Keeps the virtual microphone's listeners on it.
//!
//! Both servers take a stream on the default source to be following the default. When the real
//! microphone is unplugged, the virtual one may be the only source left, and so the default. When
//! the real one returns, the default goes back to it, and the call would go along, uncleaned.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use super::connection::Connection;
use super::ffi::NO_INDEX;
use super::virtual_mic::{MONITOR, SOURCE};
use crate::choice::NEWLY_PLUGGED;
use crate::{Direction, Error};

/// Streams and sources go by the server's indices, which it never uses twice.
#[derive(Default)]
pub struct Anchor {
    listeners: HashSet<u32>,
    /// The listeners that the server knows to have chosen the virtual microphone.
    pinned: HashSet<u32>,
    first_seen: HashMap<u32, Instant>,
}

impl Anchor {
    /// Call it whenever the sources or their recorders have changed.
    pub fn hold(&mut self, server: &Connection) -> Result<(), Error> {
        let about = server.server_info()?;
        let recorders = server.recorders()?;
        let sources = server.devices(Direction::Input)?;
        let now = Instant::now();
        let since = |index| (index, *self.first_seen.get(&index).unwrap_or(&now));
        self.first_seen = sources.iter().map(|source| since(source.index)).collect();
        let find = |name| sources.iter().find(|source| source.name == name);
        let (Some(ours), Some(monitor)) = (find(SOURCE), find(MONITOR)) else {
            return Ok(());
        };

        let before = std::mem::take(&mut self.listeners);
        for recorder in recorders {
            let was_listening = before.contains(&recorder.index);
            let since = self.first_seen.get(&recorder.source);
            let is_on_new_device = since.is_some_and(|&since| now - since < NEWLY_PLUGGED);
            if recorder.source == ours.index {
                // A move by request is what marks a choice, unless it is a move to the default.
                if about.default_source != SOURCE && self.pinned.insert(recorder.index) {
                    // PulseAudio ignores a move to where the stream is. The monitor sounds the same.
                    if !about.is_pipewire {
                        server.move_to(&recorder, monitor.index)?;
                    }
                    server.move_to(&recorder, ours.index)?;
                }
            } else if was_listening && is_on_new_device {
                // It could not be pinned, and the server has moved it. No user is that quick.
                server.move_to(&recorder, ours.index)?;
            } else if !(was_listening && recorder.source == NO_INDEX) {
                continue;
            }
            self.listeners.insert(recorder.index);
        }
        self.pinned.retain(|index| self.listeners.contains(index));
        Ok(())
    }
}
