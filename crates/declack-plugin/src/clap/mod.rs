//! The CLAP plug-ins `declack.mono` and `declack.stereo`.
//!
//! clack stops panics at the interface, and reports them to the host.

mod audio;
mod learning;
mod main_thread;
mod params;
mod state;

use std::ffi::CStr;
use std::sync::Mutex;

use clack_extensions::audio_ports::PluginAudioPorts;
use clack_extensions::latency::PluginLatency;
use clack_extensions::params::PluginParams;
use clack_extensions::state::PluginState;
use clack_plugin::entry::prelude::*;
use clack_plugin::plugin::features;
use clack_plugin::prelude::*;
use declack::Replacement;

use self::audio::AudioThread;
use self::learning::Recorder;
use self::main_thread::MainThread;
use self::params::Params;

clack_export_entry!(DeclackEntry);

struct Declack;

impl Plugin for Declack {
    type AudioProcessor<'a> = AudioThread<'a>;
    type Shared<'a> = Shared<'a>;
    type MainThread<'a> = MainThread<'a>;

    fn declare_extensions(builder: &mut PluginExtensions<Self>, _: Option<&Shared>) {
        builder
            .register::<PluginAudioPorts>()
            .register::<PluginLatency>()
            .register::<PluginParams>()
            .register::<PluginState>();
    }
}

/// What the audio thread and the main thread both see.
struct Shared<'a> {
    host: HostSharedHandle<'a>,
    channels: usize,
    params: Params,
    recorder: Recorder,
    /// A new profile for the audio thread. What it replaces is left here, for the main thread to free.
    replacement: Mutex<Option<Replacement>>,
}

impl<'a> PluginShared<'a> for Shared<'a> {}

/// Each plug-in's description and number of channels.
struct Factory([(PluginDescriptor, usize); 2]);

impl PluginFactoryImpl for Factory {
    fn plugin_count(&self) -> u32 {
        self.0.len() as u32
    }

    fn plugin_descriptor(&self, index: u32) -> Option<&PluginDescriptor> {
        Some(&self.0.get(index as usize)?.0)
    }

    fn create_plugin<'a>(&'a self, host: HostInfo<'a>, id: &CStr) -> Option<PluginInstance<'a>> {
        let (descriptor, channels) = self.0.iter().find(|(known, _)| known.id() == Some(id))?;
        let shared = move |host| {
            Ok(Shared {
                host,
                channels: *channels,
                params: Params::default(),
                recorder: Recorder::default(),
                replacement: Mutex::default(),
            })
        };
        let main_thread = |host, shared| Ok(MainThread::new(host, shared));
        Some(PluginInstance::new::<Declack>(
            host,
            descriptor,
            shared,
            main_thread,
        ))
    }
}

struct DeclackEntry(PluginFactoryWrapper<Factory>);

impl Entry for DeclackEntry {
    fn new(_: Option<&CStr>) -> Result<Self, EntryLoadError> {
        let describe = |id, name, layout| {
            PluginDescriptor::new(id, name)
                .with_vendor("declack")
                .with_version(env!("CARGO_PKG_VERSION"))
                .with_description("Removes keystrokes, knocks and background noise from speech")
                .with_features([features::AUDIO_EFFECT, features::RESTORATION, layout])
        };
        Ok(Self(PluginFactoryWrapper::new(Factory([
            (describe("declack.stereo", "declack", features::STEREO), 2),
            (
                describe("declack.mono", "declack (mono)", features::MONO),
                1,
            ),
        ]))))
    }

    fn declare_factories<'a>(&'a self, builder: &mut EntryFactories<'a>) {
        builder.register_factory(&self.0);
    }
}
