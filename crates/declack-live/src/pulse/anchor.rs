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
    /// When each was first seen.
    listeners: HashMap<u32, Instant>,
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
            let began = before.get(&recorder.index).copied();
            let appeared = self.first_seen.get(&recorder.source).copied();
            // The server's own moves are to a device that is new, or newer than an unpinned stream.
            let was_taken = began.zip(appeared).is_some_and(|(began, appeared)| {
                now - appeared < NEWLY_PLUGGED
                    || (appeared + NEWLY_PLUGGED > began && !self.pinned.contains(&recorder.index))
            });
            if recorder.source == ours.index {
                // A move by request is what marks a choice, unless it is a move to the default.
                if about.default_source != SOURCE && self.pinned.insert(recorder.index) {
                    // PulseAudio ignores a move to where the stream is. The monitor sounds the same.
                    if !about.is_pipewire {
                        server.move_to(&recorder, monitor.index)?;
                    }
                    server.move_to(&recorder, ours.index)?;
                }
            } else if was_taken {
                server.move_to(&recorder, ours.index)?;
            } else if began.is_none() || recorder.source != NO_INDEX {
                continue;
            }
            self.listeners.insert(recorder.index, began.unwrap_or(now));
        }
        self.pinned
            .retain(|index| self.listeners.contains_key(index));
        Ok(())
    }
}
