//! The part of libpulse's C interface that declack uses.
//!
//! libpulse makes the `…Info` structs and only ever adds fields at their ends, so each is declared
//! just as far as the last field that is read.

#![allow(dead_code, reason = "fields that are not read still take up room")]

use std::ffi::{c_char, c_int, c_void};

use crate::dynamic::dynamic_library;

pub const NO_INDEX: u32 = u32::MAX;
/// In [`BufferAttr`], leaves a size to the server.
pub const ANY_SIZE: u32 = u32::MAX;

pub const CONTEXT_NO_AUTOSPAWN: c_int = 0x1;
pub const CONTEXT_READY: c_int = 4;
pub const CONTEXT_FAILED: c_int = 5;
pub const OPERATION_RUNNING: c_int = 0;
pub const STREAM_READY: c_int = 2;
pub const PORT_UNAVAILABLE: c_int = 1;
pub const SEEK_RELATIVE: c_int = 0;
pub const FLOAT32: c_int = if cfg!(target_endian = "little") { 5 } else { 6 };

pub const STREAM_AUTO_TIMING_UPDATE: c_int = 0x8;
pub const STREAM_DONT_MOVE: c_int = 0x200;
pub const STREAM_ADJUST_LATENCY: c_int = 0x2000;
pub const STREAM_EARLY_REQUESTS: c_int = 0x4000;

pub const NEWS_OF_SOURCES: c_int = 0x2;
pub const NEWS_OF_RECORDERS: c_int = 0x8;
pub const NEWS_OF_DEFAULTS: c_int = 0x80;

const MAX_CHANNELS: usize = 32;

pub type Mainloop = c_void;
pub type Context = c_void;
pub type Operation = c_void;
pub type Stream = c_void;
pub type Proplist = c_void;
type Text = *const c_char;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SampleSpec {
    pub format: c_int,
    pub rate: u32,
    pub channels: u8,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ChannelMap {
    pub channels: u8,
    /// Position 0 is mono.
    pub positions: [c_int; MAX_CHANNELS],
}

#[repr(C)]
pub struct Volume {
    channels: u8,
    values: [u32; MAX_CHANNELS],
}

/// All in bytes.
#[repr(C)]
pub struct BufferAttr {
    pub max_length: u32,
    pub target_length: u32,
    pub prebuffer: u32,
    pub least_request: u32,
    pub fragment: u32,
}

#[repr(C)]
pub struct TimingInfo {
    timestamp: libc::timeval,
    synchronized_clocks: c_int,
    pub sink_usec: u64,
    pub source_usec: u64,
}

#[repr(C)]
pub struct ServerInfo {
    user_name: Text,
    host_name: Text,
    server_version: Text,
    pub server_name: Text,
    sample_spec: SampleSpec,
    pub default_sink: Text,
    pub default_source: Text,
}

/// Both `pa_source_info` and `pa_sink_info`, which are laid out alike.
#[repr(C)]
pub struct DeviceInfo {
    pub name: Text,
    pub index: u32,
    pub description: Text,
    pub sample_spec: SampleSpec,
    pub channel_map: ChannelMap,
    owner_module: u32,
    volume: Volume,
    mute: c_int,
    /// For a source, the sink that it monitors. For a sink, its monitor.
    pub monitor: u32,
    monitor_name: Text,
    latency: u64,
    driver: Text,
    flags: c_int,
    proplist: *const Proplist,
    configured_latency: u64,
    base_volume: u32,
    state: c_int,
    volume_steps: u32,
    card: u32,
    port_count: u32,
    ports: *const c_void,
    pub active_port: *const PortInfo,
}

#[repr(C)]
pub struct PortInfo {
    name: Text,
    description: Text,
    priority: u32,
    pub available: c_int,
}

#[repr(C)]
pub struct ModuleInfo {
    pub index: u32,
    pub name: Text,
    pub argument: Text,
}

#[repr(C)]
pub struct ClientInfo {
    pub index: u32,
    pub name: Text,
}

/// `pa_source_output_info`: a stream that records from a source.
#[repr(C)]
pub struct RecorderInfo {
    pub index: u32,
    pub name: Text,
    pub owner_module: u32,
    client: u32,
    pub source: u32,
    sample_spec: SampleSpec,
    channel_map: ChannelMap,
    buffer_usec: u64,
    source_usec: u64,
    resample_method: Text,
    driver: Text,
    pub proplist: *const Proplist,
    pub corked: c_int,
}

/// Called with each item, and then with none and a mark that is negative after an error.
pub type OnItem<Info> = unsafe extern "C" fn(*mut Context, *const Info, c_int, *mut c_void);
pub type ListCall<Info> =
    unsafe extern "C" fn(*mut Context, OnItem<Info>, *mut c_void) -> *mut Operation;
type OnServerInfo = unsafe extern "C" fn(*mut Context, *const ServerInfo, *mut c_void);
type OnIndex = unsafe extern "C" fn(*mut Context, u32, *mut c_void);
type OnNews = unsafe extern "C" fn(*mut Context, c_int, u32, *mut c_void);
type OnStreamEvent = unsafe extern "C" fn(*mut Stream, *mut c_void);
/// A callback that declack always leaves out.
type NoCallback = Option<unsafe extern "C" fn()>;

dynamic_library! {
    Libpulse = "libpulse.so.0";
    fn pa_strerror(c_int) -> Text;

    fn pa_mainloop_new() -> *mut Mainloop;
    fn pa_mainloop_free(*mut Mainloop);
    fn pa_mainloop_get_api(*mut Mainloop) -> *mut c_void;
    fn pa_mainloop_prepare(*mut Mainloop, c_int) -> c_int;
    fn pa_mainloop_poll(*mut Mainloop) -> c_int;
    fn pa_mainloop_dispatch(*mut Mainloop) -> c_int;

    fn pa_operation_get_state(*mut Operation) -> c_int;
    fn pa_operation_cancel(*mut Operation);
    fn pa_operation_unref(*mut Operation);

    fn pa_proplist_from_string(Text) -> *mut Proplist;
    fn pa_proplist_gets(*const Proplist, Text) -> Text;
    fn pa_proplist_free(*mut Proplist);

    fn pa_context_new(*mut c_void, Text) -> *mut Context;
    fn pa_context_connect(*mut Context, Text, c_int, *const c_void) -> c_int;
    fn pa_context_disconnect(*mut Context);
    fn pa_context_unref(*mut Context);
    fn pa_context_get_state(*mut Context) -> c_int;
    fn pa_context_errno(*mut Context) -> c_int;
    fn pa_context_set_name(*mut Context, Text, NoCallback, *mut c_void) -> *mut Operation;
    fn pa_context_subscribe(*mut Context, c_int, NoCallback, *mut c_void) -> *mut Operation;
    fn pa_context_set_subscribe_callback(*mut Context, OnNews, *mut c_void);
    fn pa_context_get_server_info(*mut Context, OnServerInfo, *mut c_void) -> *mut Operation;
    fn pa_context_get_source_info_list(*mut Context, OnItem<DeviceInfo>, *mut c_void) -> *mut Operation;
    fn pa_context_get_sink_info_list(*mut Context, OnItem<DeviceInfo>, *mut c_void) -> *mut Operation;
    fn pa_context_get_module_info_list(*mut Context, OnItem<ModuleInfo>, *mut c_void) -> *mut Operation;
    fn pa_context_get_client_info_list(*mut Context, OnItem<ClientInfo>, *mut c_void) -> *mut Operation;
    fn pa_context_get_source_output_info_list(*mut Context, OnItem<RecorderInfo>, *mut c_void) -> *mut Operation;
    fn pa_context_load_module(*mut Context, Text, Text, OnIndex, *mut c_void) -> *mut Operation;
    fn pa_context_unload_module(*mut Context, u32, NoCallback, *mut c_void) -> *mut Operation;
    fn pa_context_kill_source_output(*mut Context, u32, NoCallback, *mut c_void) -> *mut Operation;
    fn pa_context_move_source_output_by_index(*mut Context, u32, u32, NoCallback, *mut c_void) -> *mut Operation;

    fn pa_stream_new_with_proplist(*mut Context, Text, *const SampleSpec, *const ChannelMap, *mut Proplist) -> *mut Stream;
    fn pa_stream_unref(*mut Stream);
    fn pa_stream_connect_record(*mut Stream, Text, *const BufferAttr, c_int) -> c_int;
    fn pa_stream_connect_playback(*mut Stream, Text, *const BufferAttr, c_int, *const Volume, *mut Stream) -> c_int;
    fn pa_stream_get_state(*mut Stream) -> c_int;
    fn pa_stream_get_device_name(*mut Stream) -> Text;
    fn pa_stream_get_timing_info(*mut Stream) -> *const TimingInfo;
    fn pa_stream_set_buffer_attr(*mut Stream, *const BufferAttr, NoCallback, *mut c_void) -> *mut Operation;
    fn pa_stream_set_underflow_callback(*mut Stream, Option<OnStreamEvent>, *mut c_void);
    fn pa_stream_peek(*mut Stream, *mut *const c_void, *mut usize) -> c_int;
    fn pa_stream_drop(*mut Stream) -> c_int;
    fn pa_stream_writable_size(*mut Stream) -> usize;
    fn pa_stream_write(*mut Stream, *const c_void, usize, NoCallback, i64, c_int) -> c_int;
}
