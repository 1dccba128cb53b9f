//! A stream of `f32` samples to or from one of the server's devices.

#![allow(unsafe_code, reason = "libpulse has a C interface")]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::time::Duration;

use super::connection::Connection;
use super::ffi::{self, BufferAttr, ChannelMap};
use crate::{Device, Direction, Error};

const SAMPLE_BYTES: usize = size_of::<f32>();

/// The sizes that are asked of the server, in seconds.
pub struct Buffering {
    /// What is passed at a time.
    pub block: f64,
    /// What the server holds for an output device.
    pub output: f64,
    /// The most that the server keeps.
    pub most: f64,
}

// SAFETY, for every block in this file: `stream` is live until the drop, and so is its connection.
// Each pointer that is passed outlasts the call, and `has_run_dry` outlasts its callback.
pub struct Stream<'a> {
    connection: &'a Connection,
    stream: *mut ffi::Stream,
    device: CString,
    spec: ffi::SampleSpec,
    has_run_dry: Rc<Cell<bool>>,
}

impl<'a> Stream<'a> {
    pub fn open(
        connection: &'a Connection,
        device: &Device,
        channels: &ChannelMap,
        buffering: &Buffering,
    ) -> Result<Self, Error> {
        unsafe extern "C" fn note(_: *mut ffi::Stream, has_run_dry: *mut c_void) {
            unsafe { (*has_run_dry.cast::<Cell<bool>>()).set(true) }
        }
        let pulse = connection.pulse;
        let refused = || Error::Refused(connection.last_error());
        let name = CString::new(device.id.as_str()).map_err(|_| refused())?;
        let spec = ffi::SampleSpec {
            format: ffi::FLOAT32,
            rate: device.rate,
            channels: channels.channels,
        };
        let stream = unsafe {
            // Without this, PipeWire takes the default device if the named one has just gone.
            let properties = (pulse.pa_proplist_from_string)(c"node.dont-fallback=true".as_ptr());
            let (new, title) = (pulse.pa_stream_new_with_proplist, c"Noise removal".as_ptr());
            let stream = new(connection.context, title, &spec, channels, properties);
            (pulse.pa_proplist_free)(properties);
            stream
        };
        if stream.is_null() {
            return Err(refused());
        }
        let this = Self {
            connection,
            stream,
            device: name,
            spec,
            has_run_dry: Rc::default(),
        };
        // Either makes the device's own cycle one block.
        let pacing = match device.direction {
            Direction::Input => ffi::STREAM_ADJUST_LATENCY,
            Direction::Output => ffi::STREAM_EARLY_REQUESTS,
        };
        let flags = pacing | ffi::STREAM_DONT_MOVE | ffi::STREAM_AUTO_TIMING_UPDATE;
        let (name, sizes) = (this.device.as_ptr(), this.sizes(buffering));
        let has_run_dry = Rc::as_ptr(&this.has_run_dry).cast_mut().cast();
        let result = unsafe {
            (pulse.pa_stream_set_underflow_callback)(stream, Some(note), has_run_dry);
            match device.direction {
                Direction::Input => (pulse.pa_stream_connect_record)(stream, name, &sizes, flags),
                Direction::Output => (pulse.pa_stream_connect_playback)(
                    stream,
                    name,
                    &sizes,
                    flags,
                    null(),
                    null_mut(),
                ),
            }
        };
        if result < 0 {
            return Err(refused());
        }
        connection.wait_until(|| this.state() >= ffi::STREAM_READY)?;
        match this.state() {
            ffi::STREAM_READY => Ok(this),
            _ => Err(refused()),
        }
    }

    fn state(&self) -> i32 {
        unsafe { (self.connection.pulse.pa_stream_get_state)(self.stream) }
    }

    fn sizes(&self, buffering: &Buffering) -> BufferAttr {
        let frame_bytes = u32::from(self.spec.channels) * SAMPLE_BYTES as u32;
        let bytes =
            |seconds: f64| (seconds * f64::from(self.spec.rate)).round() as u32 * frame_bytes;
        BufferAttr {
            max_length: bytes(buffering.most),
            target_length: bytes(buffering.output),
            prebuffer: ffi::ANY_SIZE,
            least_request: bytes(buffering.block),
            fragment: bytes(buffering.block),
        }
    }

    pub fn set_buffering(&self, buffering: &Buffering) {
        let (pulse, sizes) = (self.connection.pulse, self.sizes(buffering));
        unsafe {
            let operation =
                (pulse.pa_stream_set_buffer_attr)(self.stream, &sizes, None, null_mut());
            if !operation.is_null() {
                (pulse.pa_operation_unref)(operation);
            }
        }
    }

    /// False once the server has ended the stream, or has put it on another device after all.
    pub fn is_on_its_device(&self) -> bool {
        self.state() == ffi::STREAM_READY
            && unsafe {
                let name = (self.connection.pulse.pa_stream_get_device_name)(self.stream);
                !name.is_null() && *CStr::from_ptr(name) == *self.device
            }
    }

    /// Appends the next piece that has been recorded to `samples`. False if there is none.
    pub fn read(&self, samples: &mut Vec<f32>) -> bool {
        let pulse = self.connection.pulse;
        let (mut data, mut length) = (null(), 0);
        if unsafe { (pulse.pa_stream_peek)(self.stream, &mut data, &mut length) } < 0 || length == 0
        {
            return false;
        }
        // A piece with no data is a hole in the recording.
        if !data.is_null() {
            let bytes = unsafe { std::slice::from_raw_parts(data.cast::<u8>(), length) };
            samples.extend(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes));
        }
        unsafe { (pulse.pa_stream_drop)(self.stream) >= 0 }
    }

    /// The samples that the server is asking for.
    pub fn wanted(&self) -> usize {
        match unsafe { (self.connection.pulse.pa_stream_writable_size)(self.stream) } {
            usize::MAX => 0,
            bytes => bytes / SAMPLE_BYTES,
        }
    }

    pub fn write(&self, samples: &[f32]) -> bool {
        let (data, length) = (samples.as_ptr().cast(), size_of_val(samples));
        let write = self.connection.pulse.pa_stream_write;
        unsafe { write(self.stream, data, length, None, 0, ffi::SEEK_RELATIVE) >= 0 }
    }

    /// Whether the server has run out of samples to play since the last call.
    pub fn has_run_dry(&self) -> bool {
        self.has_run_dry.take()
    }

    /// The device's own latency, once the server has said.
    pub fn device_latency(&self, direction: Direction) -> Option<Duration> {
        let get = self.connection.pulse.pa_stream_get_timing_info;
        let timing = unsafe { get(self.stream).as_ref()? };
        Some(Duration::from_micros(match direction {
            Direction::Input => timing.source_usec,
            Direction::Output => timing.sink_usec,
        }))
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        unsafe {
            (self.connection.pulse.pa_stream_set_underflow_callback)(self.stream, None, null_mut());
            (self.connection.pulse.pa_stream_unref)(self.stream);
        }
    }
}
