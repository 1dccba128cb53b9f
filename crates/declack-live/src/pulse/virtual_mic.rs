//! The virtual microphone: a null sink that declack plays into, and a source that repeats it.
//!
//! Applications hide a sink's monitor from their lists of microphones, hence the second part.
//! Both are modules in the running server, so they outlive declack, and no file is touched.

use std::ffi::{CStr, CString};
use std::time::Duration;

use super::connection::{Connection, RecorderInfo};
use crate::{Direction, Error};

pub const SOURCE: &str = "declack";
pub const SINK: &str = "declack_feed";
pub const MONITOR: &str = "declack_feed.monitor";
pub const DEVICES: [&str; 3] = [SOURCE, SINK, MONITOR];
/// The client name of the one process that feeds the microphone.
const FEEDER: &CStr = c"declack microphone";

struct Part {
    module: &'static CStr,
    /// The source that shows it is there.
    source: &'static str,
    /// The argument that names it.
    name: &'static str,
    format: &'static str,
    /// The argument by which declack knows it for its own.
    description: &'static str,
}

const FEED: Part = Part {
    module: c"module-null-sink",
    source: MONITOR,
    name: "sink_name=declack_feed ",
    format: "format=float32le rate=48000 channels=1 channel_map=mono",
    description: "sink_properties=\"device.description='declack internal (do not select)'\"",
};
const REPEATER: Part = Part {
    module: c"module-remap-source",
    source: SOURCE,
    name: "source_name=declack ",
    format: "master=declack_feed.monitor channels=1 channel_map=mono master_channel_map=mono",
    description: "source_properties=\"device.description='declack microphone'\"",
};

impl Part {
    fn find(&self, server: &Connection) -> Result<Option<u32>, Error> {
        let ours = server.modules()?.into_iter().find(|module| {
            module.name.as_bytes() == self.module.to_bytes()
                && module.arguments.starts_with(self.name)
                && module.arguments.ends_with(self.description)
        });
        Ok(ours.map(|module| module.index))
    }

    fn load(&self, server: &Connection, extra: &str) -> Result<(), Error> {
        let arguments = format!("{}{} {extra}{}", self.name, self.format, self.description);
        server.load_module(self.module, &CString::new(arguments).unwrap_or_default())
    }
}

/// Marks this connection as the feeder's, unless another already is.
pub fn claim(server: &Connection) -> Result<(), Error> {
    // The server goes on listing a feeder for a moment after it has gone.
    const LOOKS: u32 = 10;
    const WAIT: Duration = Duration::from_millis(100);
    for _ in 0..LOOKS {
        let names = server.client_names()?;
        if !names
            .iter()
            .any(|name| name.as_bytes() == FEEDER.to_bytes())
        {
            return server.rename(FEEDER);
        }
        std::thread::sleep(WAIT);
    }
    Err(Error::AlreadyRunning)
}

/// Loads whichever part is missing, and sees that the source repeats the feed and nothing else.
pub fn keep(server: &Connection) -> Result<(), Error> {
    let (feed, repeater) = (FEED.find(server)?, REPEATER.find(server)?);
    for (part, module) in [(FEED, feed), (REPEATER, repeater)] {
        if module.is_none() && source_index(server, part.source)?.is_some() {
            return Err(Error::NameTaken(part.source.trim_end_matches(".monitor")));
        }
    }
    if feed.is_none() {
        // Without this, PulseAudio's idle sink takes up to two seconds to start. PipeWire has no
        // such argument, and its newer versions refuse those that they do not know.
        let is_pipewire = server.server_info()?.is_pipewire;
        FEED.load(server, if is_pipewire { "" } else { "norewinds=1 " })?;
    }
    if repeater.is_none()
        && let Err(error) = REPEATER.load(server, "")
    {
        remove(server)?;
        return Err(error);
    }
    // A mixer can move the repeater to a real microphone, and so can the loss of the feed.
    if let Some(monitor) = source_index(server, MONITOR)? {
        for recorder in server.recorders()? {
            let is_linked = recorder.source != super::ffi::NO_INDEX;
            if Some(recorder.module) == repeater && is_linked && recorder.source != monitor {
                server.move_to(&recorder, monitor)?;
            }
        }
    }
    Ok(())
}

pub fn listeners(server: &Connection) -> Result<Vec<RecorderInfo>, Error> {
    let source = source_index(server, SOURCE)?;
    let mut recorders = server.recorders()?;
    recorders.retain(|recorder| Some(recorder.source) == source);
    Ok(recorders)
}

/// Says whether there was anything to remove.
pub fn remove(server: &Connection) -> Result<bool, Error> {
    let modules = [REPEATER.find(server)?, FEED.find(server)?];
    if modules[0].is_some() {
        for listener in listeners(server)? {
            server.cut_off(&listener)?;
        }
    }
    for module in modules.into_iter().flatten() {
        server.unload_module(module)?;
    }
    Ok(modules != [None; 2])
}

fn source_index(server: &Connection, name: &str) -> Result<Option<u32>, Error> {
    let mut sources = server.devices(Direction::Input)?.into_iter();
    Ok(sources
        .find(|source| source.name == name)
        .map(|source| source.index))
}
