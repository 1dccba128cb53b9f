//! A CLAP host on clack-host, with one thread as both its main and its audio thread.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use clack_extensions::latency::PluginLatency;
use clack_extensions::params::{ParamInfoBuffer, PluginParams};
use clack_extensions::state::{HostState, HostStateImpl, PluginState};
use clack_host::events::event_types::ParamValueEvent;
use clack_host::prelude::*;

#[derive(Default)]
pub struct Requests {
    callback: AtomicBool,
}

impl SharedHandler<'_> for Requests {
    fn request_restart(&self) {
        panic!("a restart leaves a gap in the sound");
    }

    fn request_process(&self) {}

    fn request_callback(&self) {
        self.callback.store(true, Relaxed);
    }
}

#[derive(Default)]
pub struct Project {
    dirty: Cell<bool>,
}

impl MainThreadHandler<'_> for Project {}

impl HostStateImpl for Project {
    fn mark_dirty(&self) {
        self.dirty.set(true);
    }
}

pub struct Host;

impl HostHandlers for Host {
    type Shared<'a> = Requests;
    type MainThread<'a> = Project;
    type AudioProcessor<'a> = ();

    fn declare_extensions(builder: &mut HostExtensions<Self>, _: &Requests) {
        builder.register::<HostState>();
    }
}

/// The shared library, loaded as a DAW loads it.
pub static LOADED: LazyLock<PluginEntry> = LazyLock::new(|| {
    super::set_up_user();
    // SAFETY: the library is this crate.
    unsafe { PluginEntry::load(super::library_path()) }.unwrap()
});

/// The same code linked into this program, where its allocations can be counted.
pub static LINKED: LazyLock<PluginEntry> = LazyLock::new(|| {
    super::set_up_user();
    // SAFETY: the entry is this crate's.
    unsafe { PluginEntry::load_from_raw(&declack_plugin::clap_entry, c"declack.clap") }.unwrap()
});

pub struct Clap {
    processor: Option<StartedPluginAudioProcessor<Host>>,
    instance: PluginInstance<Host>,
    ports: [AudioPorts; 2],
    events: Vec<ParamValueEvent>,
    rate: u32,
}

impl Clap {
    pub fn new(entry: &PluginEntry, channels: usize, rate: u32) -> Option<Self> {
        let id = [c"declack.mono", c"declack.stereo"][channels - 1];
        let info = HostInfo::new("test", "declack", "", "1").unwrap();
        let instance = PluginInstance::new(
            |_| Requests::default(),
            |_| Project::default(),
            entry,
            id,
            &info,
        );
        let mut plugin = Self {
            processor: None,
            instance: instance.unwrap(),
            ports: [(); 2].map(|()| AudioPorts::with_capacity(channels, 1)),
            events: Vec::new(),
            rate,
        };
        plugin.activate().ok()?;
        Some(plugin)
    }

    fn activate(&mut self) -> Result<(), PluginInstanceError> {
        let config = PluginAudioConfiguration {
            sample_rate: self.rate.into(),
            min_frames_count: 1,
            max_frames_count: 1 << 22,
        };
        let processor = self.instance.activate(|_, _| (), config)?;
        self.processor = Some(processor.start_processing().unwrap());
        Ok(())
    }

    fn deactivate(&mut self) {
        if let Some(processor) = self.processor.take() {
            self.instance.deactivate(processor.stop_processing());
        }
    }

    /// Does what the plug-in has asked for, as a host's event loop would.
    pub fn idle(&mut self) {
        if (self.instance).access_shared_handler(|asked| asked.callback.swap(false, Relaxed)) {
            self.instance.call_on_main_thread_callback();
        }
    }

    pub fn reset(&mut self) {
        self.processor.as_mut().unwrap().reset();
    }

    /// With no `inputs`, the outputs are processed in place.
    pub fn process(&mut self, inputs: &mut [&mut [f32]], outputs: &mut [&mut [f32]]) {
        let (in_place, frames) = (inputs.is_empty(), outputs[0].len() as u32);
        let [input_ports, output_ports] = &mut self.ports;
        let outputs = outputs.iter_mut().map(|channel| &mut **channel);
        let mut outputs = output_ports.with_output_buffers([AudioPortBuffer {
            latency: 0,
            channels: AudioPortBufferType::f32_output_only(outputs),
        }]);
        let same = [outputs.as_raw_buffers()[0]];
        let inputs = if in_place {
            // SAFETY: the outputs' buffers outlast the call, and CLAP lets them be shared.
            unsafe { InputAudioBuffers::from_raw_buffers(&same, frames) }
        } else {
            let inputs = inputs
                .iter_mut()
                .map(|channel| InputChannel::variable(*channel));
            input_ports.with_input_buffers([AudioPortBuffer {
                latency: 0,
                channels: AudioPortBufferType::f32_input_only(inputs),
            }])
        };
        let events = InputEvents::from_buffer(&self.events);
        (self.processor.as_mut().unwrap())
            .process(
                &inputs,
                &mut outputs,
                &events,
                &mut OutputEvents::void(),
                None,
                None,
            )
            .unwrap();
        self.events.clear();
    }

    pub fn process_in_place(&mut self, channels: &mut [&mut [f32]]) {
        self.process(&mut [], channels);
    }

    fn param(&mut self, name: &str) -> (PluginParams, ClapId) {
        let plugin = self.instance.plugin_handle();
        let params: PluginParams = plugin.get_extension().unwrap();
        let mut buffer = ParamInfoBuffer::new();
        let id = (0..params.count(&plugin)).find_map(|index| {
            let info = params.get_info(&plugin, index, &mut buffer)?;
            (info.name == name.as_bytes()).then_some(info.id)
        });
        (params, id.unwrap())
    }

    /// Changes a parameter `time` samples into the next block.
    pub fn set(&mut self, name: &str, value: f64, time: u32) {
        let (_, id) = self.param(name);
        self.events
            .push(ParamValueEvent::new(time, id, Pckn::match_all(), value));
    }

    /// A parameter's value as the user sees it, which must also read back as that value.
    pub fn text(&mut self, name: &str) -> String {
        let (params, id) = self.param(name);
        let plugin = self.instance.plugin_handle();
        let value = params.get_value(&plugin, id).unwrap();
        let mut buffer = [0; 64];
        let text = params
            .value_to_text(&plugin, id, value, &mut buffer)
            .unwrap();
        let text = std::ffi::CString::new(text).unwrap();
        assert_eq!(params.text_to_value(&plugin, id, &text), Some(value));
        text.into_string().unwrap()
    }

    pub fn latency(&mut self) -> usize {
        let plugin = self.instance.plugin_handle();
        plugin
            .get_extension::<PluginLatency>()
            .unwrap()
            .get(&plugin) as usize
    }

    pub fn is_dirty(&self) -> bool {
        self.instance.access_handler(|project| project.dirty.get())
    }

    pub fn save(&mut self) -> Vec<u8> {
        let plugin = self.instance.plugin_handle();
        let mut bytes = Vec::new();
        let state: PluginState = plugin.get_extension().unwrap();
        state.save(&plugin, &mut bytes).unwrap();
        bytes
    }

    pub fn load(&mut self, mut bytes: &[u8]) -> bool {
        let plugin = self.instance.plugin_handle();
        let state: PluginState = plugin.get_extension().unwrap();
        let loaded = state.load(&plugin, &mut bytes).is_ok();
        self.idle();
        loaded
    }
}

impl Drop for Clap {
    fn drop(&mut self) {
        self.deactivate();
    }
}
