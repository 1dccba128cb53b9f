//! Real-time priority for audio threads on Linux.

#![allow(unsafe_code, reason = "the scheduler and libdbus have C interfaces")]

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use crate::dynamic::dynamic_library;

/// The real-time priority asked for: the same as PulseAudio's, and below PipeWire's.
const PRIORITY: u32 = 5;
/// RealtimeKit serves only a process that the kernel may kill once one of its real-time threads
/// has computed for this many microseconds without a pause.
const LONGEST_RUN_US: libc::rlim_t = 200_000;
/// The time slice of a thread that is refused, in nanoseconds. Since Linux 6.12, a thread with a
/// short slice runs sooner when it wakes.
const SHORT_SLICE_NS: u64 = 500_000;
const BUS_TIMEOUT_MS: c_int = 5_000;

pub fn this_thread() -> i32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

pub fn is_real_time(thread: i32) -> bool {
    // SAFETY: it takes no pointer.
    let policy = unsafe { libc::syscall(libc::SYS_sched_getscheduler, thread) } as c_int;
    [libc::SCHED_RR, libc::SCHED_FIFO].contains(&(policy & !libc::SCHED_RESET_ON_FORK))
}

/// Asks the kernel, which allows it to users with an `rtprio` limit, and then RealtimeKit, which
/// allows it to whoever sits at a desktop. The audio runs whatever they answer.
pub fn raise(thread: i32) {
    if is_real_time(thread) || schedule(thread, libc::SCHED_RR, PRIORITY, 0) {
        return;
    }
    schedule(thread, libc::SCHED_OTHER, 0, SHORT_SLICE_NS);
    // The bus may be slow to answer, and nothing needs to wait for it.
    let _ = std::thread::Builder::new().spawn(move || ask_realtime_kit(thread));
}

fn schedule(thread: i32, policy: c_int, priority: u32, slice_ns: u64) -> bool {
    let attributes = libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: policy as u32,
        sched_flags: libc::SCHED_FLAG_RESET_ON_FORK as u64,
        // SAFETY: it takes no pointer.
        sched_nice: unsafe { libc::getpriority(libc::PRIO_PROCESS, thread as libc::id_t) },
        sched_priority: priority,
        sched_runtime: slice_ns,
        sched_deadline: 0,
        sched_period: 0,
    };
    // SAFETY: the attributes outlast the call, and state their own size.
    unsafe { libc::syscall(libc::SYS_sched_setattr, thread, &raw const attributes, 0) == 0 }
}

dynamic_library! {
    Dbus = "libdbus-1.so.3";
    fn dbus_bus_get_private(c_int, *mut c_void) -> *mut c_void;
    fn dbus_connection_set_exit_on_disconnect(*mut c_void, u32);
    fn dbus_connection_send_with_reply_and_block(*mut c_void, *mut c_void, c_int, *mut c_void) -> *mut c_void;
    fn dbus_connection_close(*mut c_void);
    fn dbus_connection_unref(*mut c_void);
    fn dbus_message_new_method_call(*const c_char, *const c_char, *const c_char, *const c_char) -> *mut c_void;
    fn dbus_message_append_args(*mut c_void, c_int, ...) -> u32;
    fn dbus_message_unref(*mut c_void);
}

fn ask_realtime_kit(thread: i32) {
    const SYSTEM_BUS: c_int = 1;
    const TYPE_U64: c_int = b't' as c_int;
    const TYPE_U32: c_int = b'u' as c_int;
    const END: c_int = 0;
    let Some(dbus) = Dbus::get() else { return };
    let limit = libc::rlimit {
        rlim_cur: LONGEST_RUN_US,
        rlim_max: LONGEST_RUN_US,
    };
    let (thread, priority) = (thread as u64, PRIORITY);
    // SAFETY: each pointer is checked for null before use and released once. libdbus takes null
    // for an error that is not wanted, and each argument has the type that is named before it.
    unsafe {
        let bus = (dbus.dbus_bus_get_private)(SYSTEM_BUS, null_mut());
        if bus.is_null() {
            return;
        }
        (dbus.dbus_connection_set_exit_on_disconnect)(bus, 0);
        libc::setrlimit(libc::RLIMIT_RTTIME, &limit);
        let call = (dbus.dbus_message_new_method_call)(
            c"org.freedesktop.RealtimeKit1".as_ptr(),
            c"/org/freedesktop/RealtimeKit1".as_ptr(),
            c"org.freedesktop.RealtimeKit1".as_ptr(),
            c"MakeThreadRealtime".as_ptr(),
        );
        if !call.is_null() {
            let (thread, priority) = (&raw const thread, &raw const priority);
            (dbus.dbus_message_append_args)(call, TYPE_U64, thread, TYPE_U32, priority, END);
            let send = dbus.dbus_connection_send_with_reply_and_block;
            let reply = send(bus, call, BUS_TIMEOUT_MS, null_mut());
            if !reply.is_null() {
                (dbus.dbus_message_unref)(reply);
            }
            (dbus.dbus_message_unref)(call);
        }
        (dbus.dbus_connection_close)(bus);
        (dbus.dbus_connection_unref)(bus);
    }
}
