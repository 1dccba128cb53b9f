//! A connection to the sound server, with blocking calls. It belongs to the thread that opened it.

#![allow(unsafe_code, reason = "libpulse has a C interface")]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::ffi::{self, Context, Libpulse, Operation};
use crate::{Direction, Error};

/// How long the server may take to answer.
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct ServerInfo {
    pub is_pipewire: bool,
    pub default_source: String,
    pub default_sink: String,
}

pub struct DeviceInfo {
    pub index: u32,
    pub name: String,
    pub description: String,
    pub rate: u32,
    pub channel_map: ffi::ChannelMap,
    pub is_monitor: bool,
    pub is_unplugged: bool,
}

pub struct ModuleInfo {
    pub index: u32,
    pub name: String,
    pub arguments: String,
}

/// A stream that records from a source.
pub struct RecorderInfo {
    pub index: u32,
    pub source: u32,
    pub module: u32,
    pub application: String,
    pub is_paused: bool,
}

// SAFETY, for every block in this file: `mainloop` and `context` are live until the drop. libpulse
// runs callbacks only inside `turn`, on this thread, and `wait` ends an operation before the data
// that its callback was given goes away.
pub struct Connection {
    pub(super) pulse: &'static Libpulse,
    mainloop: *mut ffi::Mainloop,
    pub(super) context: *mut Context,
    has_news: Rc<Cell<bool>>,
}

impl Connection {
    /// Finds the server as every other PulseAudio client does, but never starts one.
    pub fn open() -> Result<Self, Error> {
        let pulse = Libpulse::get().ok_or(Error::NoLibpulse)?;
        let connection = unsafe {
            let mainloop = (pulse.pa_mainloop_new)();
            if mainloop.is_null() {
                return Err(Error::NoServer("too many files are open".into()));
            }
            let api = (pulse.pa_mainloop_get_api)(mainloop);
            Self {
                pulse,
                mainloop,
                context: (pulse.pa_context_new)(api, c"declack".as_ptr()),
                has_news: Rc::default(),
            }
        };
        let context = connection.context;
        if context.is_null() {
            return Err(Error::NoServer("libpulse did not start".into()));
        }
        unsafe { (pulse.pa_context_connect)(context, null(), ffi::CONTEXT_NO_AUTOSPAWN, null()) };
        match connection.wait_until(|| connection.state() == ffi::CONTEXT_READY) {
            Err(Error::ServerLost(cause)) => Err(Error::NoServer(cause)),
            outcome => outcome.map(|()| connection),
        }
    }

    fn state(&self) -> c_int {
        unsafe { (self.pulse.pa_context_get_state)(self.context) }
    }

    /// libpulse's words for the latest failure.
    pub fn last_error(&self) -> String {
        let pulse = self.pulse;
        unsafe { text((pulse.pa_strerror)((pulse.pa_context_errno)(self.context))) }
    }

    /// Sends what is queued, waits for up to `longest` for something to happen, and deals with it.
    pub fn turn(&self, longest: Duration) -> Result<(), Error> {
        let (pulse, mainloop) = (self.pulse, self.mainloop);
        let is_sound = self.state() < ffi::CONTEXT_FAILED
            && unsafe {
                (pulse.pa_mainloop_prepare)(mainloop, longest.as_micros() as c_int) >= 0
                    && (pulse.pa_mainloop_poll)(mainloop) >= 0
                    && (pulse.pa_mainloop_dispatch)(mainloop) >= 0
            };
        match is_sound && self.state() < ffi::CONTEXT_FAILED {
            true => Ok(()),
            false => Err(Error::ServerLost(self.last_error())),
        }
    }

    pub fn wait_until(&self, mut is_done: impl FnMut() -> bool) -> Result<(), Error> {
        /// Short turns are counted, so that a stop of this process does not use up the timeout.
        const TURN: Duration = Duration::from_millis(500);
        let mut waited = Duration::ZERO;
        while !is_done() {
            if waited > TIMEOUT {
                return Err(Error::ServerLost("it does not answer".into()));
            }
            let start = Instant::now();
            self.turn(TURN)?;
            waited += start.elapsed().min(TURN);
        }
        Ok(())
    }

    fn wait(&self, operation: *mut Operation) -> Result<(), Error> {
        if operation.is_null() {
            return Err(Error::ServerLost(self.last_error()));
        }
        let pulse = self.pulse;
        let state = || unsafe { (pulse.pa_operation_get_state)(operation) };
        let outcome = self.wait_until(|| state() != ffi::OPERATION_RUNNING);
        unsafe {
            (pulse.pa_operation_cancel)(operation);
            (pulse.pa_operation_unref)(operation);
        }
        outcome
    }

    fn list<Info, Item>(
        &self,
        call: ffi::ListCall<Info>,
        convert: impl Fn(&Info) -> Item,
    ) -> Result<Vec<Item>, Error> {
        type Visitor<'a, Info> = &'a mut dyn FnMut(Option<&Info>, c_int);
        unsafe extern "C" fn visit<Info>(
            _: *mut Context,
            info: *const Info,
            end: c_int,
            visitor: *mut c_void,
        ) {
            unsafe { (*visitor.cast::<Visitor<Info>>())(info.as_ref(), end) }
        }
        let (mut items, mut is_whole) = (Vec::new(), false);
        let mut visitor: Visitor<Info> = &mut |info, end| {
            items.extend(info.map(&convert));
            is_whole = end > 0;
        };
        self.wait(unsafe { call(self.context, visit, (&raw mut visitor).cast()) })?;
        match is_whole {
            true => Ok(items),
            false => Err(Error::ServerLost(self.last_error())),
        }
    }

    pub fn server_info(&self) -> Result<ServerInfo, Error> {
        unsafe extern "C" fn keep(
            _: *mut Context,
            info: *const ffi::ServerInfo,
            kept: *mut c_void,
        ) {
            unsafe {
                *kept.cast::<Option<ServerInfo>>() = info.as_ref().map(|info| ServerInfo {
                    is_pipewire: text(info.server_name).contains("PipeWire"),
                    default_source: text(info.default_source),
                    default_sink: text(info.default_sink),
                });
            }
        }
        let mut kept: Option<ServerInfo> = None;
        let get = self.pulse.pa_context_get_server_info;
        self.wait(unsafe { get(self.context, keep, (&raw mut kept).cast()) })?;
        kept.ok_or_else(|| Error::ServerLost(self.last_error()))
    }

    pub fn devices(&self, direction: Direction) -> Result<Vec<DeviceInfo>, Error> {
        let call = match direction {
            Direction::Input => self.pulse.pa_context_get_source_info_list,
            Direction::Output => self.pulse.pa_context_get_sink_info_list,
        };
        self.list(call, |info| unsafe {
            let port = info.active_port.as_ref();
            DeviceInfo {
                index: info.index,
                name: text(info.name),
                description: text(info.description),
                rate: info.sample_spec.rate,
                channel_map: info.channel_map,
                is_monitor: direction == Direction::Input && info.monitor != ffi::NO_INDEX,
                is_unplugged: port.is_some_and(|port| port.available == ffi::PORT_UNAVAILABLE),
            }
        })
    }

    pub fn modules(&self) -> Result<Vec<ModuleInfo>, Error> {
        self.list(self.pulse.pa_context_get_module_info_list, |info| unsafe {
            ModuleInfo {
                index: info.index,
                name: text(info.name),
                arguments: text(info.argument),
            }
        })
    }

    pub fn client_names(&self) -> Result<Vec<String>, Error> {
        let call = self.pulse.pa_context_get_client_info_list;
        self.list(call, |info| unsafe { text(info.name) })
    }

    pub fn recorders(&self) -> Result<Vec<RecorderInfo>, Error> {
        let pulse = self.pulse;
        self.list(
            pulse.pa_context_get_source_output_info_list,
            |info| unsafe {
                let application =
                    (pulse.pa_proplist_gets)(info.proplist, c"application.name".as_ptr());
                RecorderInfo {
                    index: info.index,
                    source: info.source,
                    module: info.owner_module,
                    application: text(if application.is_null() {
                        info.name
                    } else {
                        application
                    }),
                    is_paused: info.corked != 0,
                }
            },
        )
    }

    pub fn load_module(&self, name: &CStr, arguments: &CStr) -> Result<(), Error> {
        unsafe extern "C" fn keep(_: *mut Context, index: u32, kept: *mut c_void) {
            unsafe { *kept.cast::<u32>() = index }
        }
        let mut index = ffi::NO_INDEX;
        let (load, kept) = (self.pulse.pa_context_load_module, (&raw mut index).cast());
        self.wait(unsafe { load(self.context, name.as_ptr(), arguments.as_ptr(), keep, kept) })?;
        if index == ffi::NO_INDEX {
            let cause = self.last_error();
            return Err(Error::Refused(format!(
                "the sound server cannot load {name:?}: {cause}"
            )));
        }
        Ok(())
    }

    // The next three succeed even if the server refuses, as it does when their object has just gone.

    pub fn unload_module(&self, index: u32) -> Result<(), Error> {
        let unload = self.pulse.pa_context_unload_module;
        self.wait(unsafe { unload(self.context, index, None, null_mut()) })
    }

    pub fn cut_off(&self, recorder: &RecorderInfo) -> Result<(), Error> {
        let kill = self.pulse.pa_context_kill_source_output;
        self.wait(unsafe { kill(self.context, recorder.index, None, null_mut()) })
    }

    pub fn move_to(&self, recorder: &RecorderInfo, source: u32) -> Result<(), Error> {
        let send = self.pulse.pa_context_move_source_output_by_index;
        self.wait(unsafe { send(self.context, recorder.index, source, None, null_mut()) })
    }

    pub fn rename(&self, name: &CStr) -> Result<(), Error> {
        let rename = self.pulse.pa_context_set_name;
        self.wait(unsafe { rename(self.context, name.as_ptr(), None, null_mut()) })
    }

    /// Asks to be told of changes to the sources, their recorders and the defaults.
    pub fn subscribe(&self) -> Result<(), Error> {
        unsafe extern "C" fn note(_: *mut Context, _: c_int, _: u32, has_news: *mut c_void) {
            unsafe { (*has_news.cast::<Cell<bool>>()).set(true) }
        }
        let news = ffi::NEWS_OF_SOURCES | ffi::NEWS_OF_RECORDERS | ffi::NEWS_OF_DEFAULTS;
        let has_news = Rc::as_ptr(&self.has_news).cast_mut().cast();
        self.wait(unsafe {
            (self.pulse.pa_context_set_subscribe_callback)(self.context, note, has_news);
            (self.pulse.pa_context_subscribe)(self.context, news, None, null_mut())
        })
    }

    /// Says whether there has been news since the last call. A lost server counts as news.
    pub fn wait_for_news(&self, longest: Duration) -> bool {
        let start = Instant::now();
        while let Some(left) = longest.checked_sub(start.elapsed()) {
            if self.has_news.take() {
                return true;
            }
            if self.turn(left).is_err() {
                std::thread::sleep(left);
                return true;
            }
        }
        false
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        unsafe {
            if !self.context.is_null() {
                (self.pulse.pa_context_disconnect)(self.context);
                (self.pulse.pa_context_unref)(self.context);
            }
            (self.pulse.pa_mainloop_free)(self.mainloop);
        }
    }
}

/// # Safety
/// `pointer` is null or points at a C string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into()
}
