//! The virtual microphone: a null sink that declack plays into, and a source that repeats it.
//!
//! Applications hide a sink's monitor from their lists of microphones, hence the second part.
//! Both are modules in the running server, so no file of the server's is touched.

use std::ffi::CStr;
use std::time::Duration;

use anyhow::{Result, bail};
use pulseaudio::protocol::{
    ClientInfoList, Command, LoadModuleParams, ModuleInfoList, SinkInfoList, SourceInfoList,
    SourceOutputInfoList, SubscriptionMask,
};

use super::connection::Connection;
use super::{MAX_RATE, Server};
use crate::live::host::{Device, Direction};

/// The name that applications show.
pub const DESCRIPTION: &str = "declack microphone";
const SOURCE: &str = "declack";
const SINK: &str = "declack_feed";
pub const DEVICES: [&str; 3] = [SOURCE, SINK, "declack_feed.monitor"];
/// The client name of the one process that feeds the microphone.
const OWNER: &CStr = c"declack microphone";

/// Each module's name and arguments. A module with other arguments is not ours, and is left alone.
const MODULES: [(&CStr, &CStr); 2] = [
    // Without `norewinds`, an idle PulseAudio sink takes up to two seconds to start.
    (
        c"module-null-sink",
        c"sink_name=declack_feed format=float32le rate=48000 channels=1 channel_map=mono \
          norewinds=1 sink_properties=\"device.description='declack internal (do not select)'\"",
    ),
    (
        c"module-remap-source",
        c"source_name=declack master=declack_feed.monitor channels=1 channel_map=mono \
          master_channel_map=mono source_properties=\"device.description='declack microphone'\"",
    ),
];

/// The microphone, held by the process that feeds it. Dropping it removes it.
pub struct VirtualMic {
    pub server: Server,
}

impl VirtualMic {
    /// Creates the microphone, or takes over one that has nobody to feed it.
    pub fn claim() -> Result<Self> {
        let (connection, client) = Connection::open(OWNER)?;
        let mut server = Server(connection);
        if server.microphone_owner()? != Some(client) {
            bail!("the virtual microphone is already running; `declack live --uninstall` stops it");
        }
        server.add_microphone()?;
        let changes = SubscriptionMask::SOURCE | SubscriptionMask::SOURCE_OUTPUT;
        server.0.tell(Command::Subscribe(changes))?;
        Ok(Self { server })
    }

    /// The output that feeds the microphone.
    pub fn feed() -> Device {
        Device {
            direction: Direction::Output,
            id: SINK.into(),
            description: DESCRIPTION.into(),
            rate: MAX_RATE,
            is_default: false,
            is_monitor: false,
        }
    }

    /// Whether an application is recording from the microphone; `None` if it has been removed.
    pub fn is_in_use(&mut self) -> Result<Option<bool>> {
        let sources: SourceInfoList = self.server.0.ask(Command::GetSourceInfoList)?;
        let Some(ours) = sources.iter().find(|source| is(&source.name, SOURCE)) else {
            return Ok(None);
        };
        let recorders: SourceOutputInfoList =
            self.server.0.ask(Command::GetSourceOutputInfoList)?;
        let mut active = recorders.iter().filter(|recorder| !recorder.corked);
        Ok(Some(
            active.any(|recorder| recorder.source_index == ours.index),
        ))
    }

    /// Returns when sources or their recorders may have changed, or after `longest`.
    pub fn wait_for_change(&mut self, longest: Duration) -> Result<()> {
        self.server.0.wait_for_news(longest)
    }
}

impl Drop for VirtualMic {
    fn drop(&mut self) {
        // This fails only if the server has gone, and the microphone with it.
        let _ = self.server.remove_microphone();
    }
}

impl Server {
    /// The client that feeds the microphone. Of two that start together, the first has it.
    pub fn microphone_owner(&mut self) -> Result<Option<u32>> {
        let clients: ClientInfoList = self.0.ask(Command::GetClientInfoList)?;
        let claimants = clients.iter().filter(|client| *client.name == *OWNER);
        Ok(claimants.map(|client| client.index).min())
    }

    /// Loads whichever of the modules are missing.
    pub fn add_microphone(&mut self) -> Result<()> {
        let [sink, source] = self.microphone_modules()?;
        let sinks: SinkInfoList = self.0.ask(Command::GetSinkInfoList)?;
        let sources: SourceInfoList = self.0.ask(Command::GetSourceInfoList)?;
        for (name, module, exists) in [
            (SINK, sink, sinks.iter().any(|sink| is(&sink.name, SINK))),
            (
                SOURCE,
                source,
                sources.iter().any(|source| is(&source.name, SOURCE)),
            ),
        ] {
            if exists && module.is_none() {
                bail!("the sound server has a device named {name:?} that declack did not make");
            }
        }
        for (module, (name, arguments)) in [sink, source].into_iter().zip(MODULES) {
            if module.is_none() {
                let loaded = self.0.tell(Command::LoadModule(LoadModuleParams {
                    name: name.into(),
                    arguments: Some(arguments.into()),
                }));
                if let Err(error) = loaded {
                    self.remove_microphone()?;
                    return Err(error.context(format!("cannot load {name:?}")));
                }
            }
        }
        Ok(())
    }

    /// Says whether there was anything to remove.
    pub fn remove_microphone(&mut self) -> Result<bool> {
        let modules = self.microphone_modules()?;
        for module in modules.into_iter().flatten().rev() {
            // The owner tidies up too when it sees the first module go, and may be quicker.
            let unloaded = self.0.tell(Command::UnloadModule(module));
            if self.microphone_modules()?.contains(&Some(module)) {
                unloaded?;
            }
        }
        Ok(modules != [None; 2])
    }

    fn microphone_modules(&mut self) -> Result<[Option<u32>; 2]> {
        let loaded: ModuleInfoList = self.0.ask(Command::GetModuleInfoList)?;
        Ok(MODULES.map(|(name, arguments)| {
            let ours = (loaded.iter()).find(|module| {
                *module.name == *name && module.argument.as_deref() == Some(arguments)
            });
            ours.map(|module| module.index)
        }))
    }
}

fn is(name: &CStr, expected: &str) -> bool {
    name.to_bytes() == expected.as_bytes()
}
