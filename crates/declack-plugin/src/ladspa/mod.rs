//! The LADSPA plug-ins `declack_mono` and `declack_stereo`.

#![allow(unsafe_code, reason = "LADSPA is a C interface of raw pointers")]

pub mod abi;
mod ports;

use std::error::Error;
use std::ffi::{CStr, c_ulong};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use self::abi::{Descriptor, Handle};
use crate::controls::Control;
use crate::engine::Engine;
use crate::user_profile;

/// Samples of each channel copied out of the host's buffers at a time; small enough for the stack.
const CHUNK: usize = 256;

// LADSPA's IDs are below 2^24. These are unregistered, and far above the registered ones.
static DESCRIPTORS: [Descriptor; 2] = [
    describe::<1>(0xDEC1A1, c"declack_mono", c"declack (mono)", &ports::MONO),
    describe::<2>(
        0xDEC1A2,
        c"declack_stereo",
        c"declack (stereo)",
        &ports::STEREO,
    ),
];

/// The entry point that hosts look for.
// SAFETY: no other symbol in this library has the name.
#[unsafe(no_mangle)]
pub extern "C" fn ladspa_descriptor(index: c_ulong) -> Option<&'static Descriptor> {
    DESCRIPTORS.get(index as usize)
}

const fn describe<const CHANNELS: usize>(
    unique_id: c_ulong,
    label: &'static CStr,
    name: &'static CStr,
    ports: &'static ports::Table,
) -> Descriptor {
    Descriptor {
        unique_id,
        label: label.as_ptr(),
        properties: abi::HARD_RT_CAPABLE,
        name: name.as_ptr(),
        maker: c"declack".as_ptr(),
        copyright: c"MIT OR Apache-2.0".as_ptr(),
        port_count: ports::count(CHANNELS) as c_ulong,
        port_kinds: ports.kinds.as_ptr(),
        port_names: ports.names.as_ptr(),
        port_ranges: ports.ranges.as_ptr(),
        implementation_data: ptr::null_mut(),
        instantiate: instantiate::<CHANNELS>,
        connect_port,
        activate,
        run,
        run_adding: None,
        set_run_adding_gain: None,
        deactivate: None,
        cleanup,
    }
}

struct Instance {
    engine: Engine,
    channels: usize,
    /// Null where the host has connected nothing.
    ports: [*mut f32; ports::MOST],
}

impl Instance {
    fn new(rate: c_ulong, channels: usize) -> Result<Self, Box<dyn Error>> {
        let rate = (rate as usize).try_into().unwrap_or(u32::MAX);
        Ok(Self {
            engine: Engine::new(rate, channels, user_profile::load()?.as_ref())?,
            channels,
            ports: [ptr::null_mut(); ports::MOST],
        })
    }

    /// # Safety
    /// The latency port, if it is connected, points at a value.
    unsafe fn report_latency(&self) {
        // SAFETY: the caller's promise.
        if let Some(latency) = unsafe { self.ports[ports::LATENCY].as_mut() } {
            *latency = self.engine.latency() as f32;
        }
    }

    /// # Safety
    /// Each connected control port points at a value, and each audio port at `frames` samples.
    unsafe fn run(&mut self, frames: usize) -> Result<(), declack::Error> {
        // SAFETY: the caller's promise.
        unsafe { self.report_latency() };
        let mut values = Control::ALL.map(Control::default);
        for (value, port) in values.iter_mut().zip(&self.ports[..ports::LATENCY]) {
            // SAFETY: the caller's promise.
            *value = unsafe { port.as_ref() }.copied().unwrap_or(*value);
        }
        self.engine.steer(values)?;

        // Any output may share its buffer with any input, so all are read before one is written.
        let mut chunks = [[0.0; CHUNK]; 2];
        for start in (0..frames).step_by(CHUNK) {
            let len = CHUNK.min(frames - start);
            let mut chunks = chunks.each_mut().map(|chunk| &mut chunk[..len]);
            let chunks = &mut chunks[..self.channels];
            for (channel, chunk) in chunks.iter_mut().enumerate() {
                let input = self.ports[ports::input(channel)];
                if input.is_null() {
                    chunk.fill(0.0);
                } else {
                    // SAFETY: `start + len <= frames`, and `len <= CHUNK`.
                    unsafe { input.add(start).copy_to(chunk.as_mut_ptr(), len) };
                }
            }
            self.engine.process(chunks)?;
            for (channel, chunk) in chunks.iter().enumerate() {
                let output = self.ports[ports::output(channel)];
                if !output.is_null() {
                    // SAFETY: as for the input.
                    unsafe { output.add(start).copy_from(chunk.as_ptr(), len) };
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn silence(&mut self, frames: usize) {
        for channel in 0..self.channels {
            let output = self.ports[ports::output(channel)];
            if !output.is_null() {
                // SAFETY: the caller's promise; zero bytes are the sample 0.0.
                unsafe { output.write_bytes(0, frames) };
            }
        }
    }
}

extern "C" fn instantiate<const CHANNELS: usize>(_: *const Descriptor, rate: c_ulong) -> Handle {
    catch_unwind(|| match Instance::new(rate, CHANNELS) {
        Ok(instance) => Box::into_raw(Box::new(instance)).cast(),
        Err(error) => {
            // LADSPA has no other way to give the reason.
            eprintln!("declack: {error}");
            ptr::null_mut()
        }
    })
    .unwrap_or(ptr::null_mut())
}

/// # Safety
/// `handle` is null or came from [`instantiate`], and LADSPA lets one thread use it at a time.
unsafe fn instance<'a>(handle: Handle) -> Option<&'a mut Instance> {
    // SAFETY: the caller's promise.
    unsafe { handle.cast::<Instance>().as_mut() }
}

unsafe extern "C" fn connect_port(handle: Handle, port: c_ulong, data: *mut f32) {
    // SAFETY: the host passes back our handle.
    if let Some(instance) = unsafe { instance(handle) }
        && let Some(pointer) = instance.ports.get_mut(port as usize)
    {
        *pointer = data;
        // A host may connect this port after `activate`, and read it before `run`.
        if port as usize == ports::LATENCY {
            // SAFETY: the host has just given this place for the port's value.
            unsafe { instance.report_latency() };
        }
    }
}

unsafe extern "C" fn activate(handle: Handle) {
    // SAFETY: the host passes back our handle.
    if let Some(instance) = unsafe { instance(handle) } {
        instance.engine.restart();
        // PipeWire reads the latency now, and not again.
        // SAFETY: a port's place stays valid until the host connects another.
        unsafe { instance.report_latency() };
    }
}

unsafe extern "C" fn run(handle: Handle, frames: c_ulong) {
    // SAFETY: the host passes back our handle.
    let Some(instance) = (unsafe { instance(handle) }) else {
        return;
    };
    // SAFETY: LADSPA has the host keep what it connected valid while this call lasts.
    let outcome = catch_unwind(AssertUnwindSafe(|| unsafe {
        instance.run(frames as usize)
    }));
    if !matches!(outcome, Ok(Ok(()))) {
        instance.engine.restart();
        // SAFETY: as above.
        unsafe { instance.silence(frames as usize) };
    }
}

unsafe extern "C" fn cleanup(handle: Handle) {
    if !handle.is_null() {
        // SAFETY: the handle is the box from `instantiate`, and the host is done with it.
        drop(unsafe { Box::from_raw(handle.cast::<Instance>()) });
    }
}
