//! The least that a LADSPA host does.

use std::ffi::c_ulong;

use declack_plugin::ladspa::abi::{Descriptor, Handle};
use declack_plugin::ladspa::ladspa_descriptor;

/// Limit, keep background, listen to removed and bypass.
pub const DEFAULTS: [f32; 4] = [100.0, 0.0, 0.0, 0.0];

pub struct Ladspa {
    descriptor: &'static Descriptor,
    handle: Handle,
    pub controls: [f32; 4],
    /// Boxed, as the plug-in keeps its address.
    pub latency: Box<f32>,
}

impl Ladspa {
    pub fn new(channels: usize, rate: u32) -> Option<Self> {
        super::set_up_user();
        let descriptor = ladspa_descriptor(channels as c_ulong - 1).unwrap();
        let handle = (descriptor.instantiate)(descriptor, rate as c_ulong);
        if handle.is_null() {
            return None;
        }
        let mut plugin = Self {
            descriptor,
            handle,
            controls: DEFAULTS,
            latency: Box::new(-1.0),
        };
        // SAFETY: the handle is live, and the box outlasts it.
        unsafe { (descriptor.connect_port)(handle, 4, &raw mut *plugin.latency) };
        plugin.activate();
        Some(plugin)
    }

    pub fn activate(&mut self) {
        // SAFETY: the handle is live.
        unsafe { (self.descriptor.activate)(self.handle) };
    }

    /// Processes in place: channel `i` is read from `buffers[i]` and written to `buffers[to[i]]`.
    pub fn run(&mut self, buffers: &mut [&mut [f32]], to: &[usize]) {
        let frames = buffers[0].len();
        assert!(buffers.iter().all(|buffer| buffer.len() == frames));
        let mut audio = [std::ptr::null_mut(); 2];
        for (pointer, buffer) in audio.iter_mut().zip(buffers) {
            *pointer = buffer.as_mut_ptr();
        }
        let audio = to
            .iter()
            .enumerate()
            .flat_map(|(from, &to)| [audio[from], audio[to]]);
        let controls = self.controls.iter_mut().chain([&mut *self.latency]);
        // SAFETY: the handle is live, and every port's buffer outlasts the run.
        unsafe {
            for (port, data) in (0..).zip(controls.map(std::ptr::from_mut).chain(audio)) {
                (self.descriptor.connect_port)(self.handle, port, data);
            }
            (self.descriptor.run)(self.handle, frames as c_ulong);
        }
    }
}

impl Drop for Ladspa {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and not used again.
        unsafe { (self.descriptor.cleanup)(self.handle) };
    }
}
