//! The `declack` program on private PulseAudio and PipeWire servers.

#![cfg(target_os = "linux")]

/// Makes two tests of each function that takes the kind of server.
macro_rules! on_both_servers {
    ($($test:ident),* $(,)?) => {
        mod pulseaudio { $(#[test] #[ignore = "needs a sound server"] fn $test() { super::$test(super::Kind::PulseAudio) })* }
        mod pipewire { $(#[test] #[ignore = "needs a sound server"] fn $test() { super::$test(super::Kind::PipeWire) })* }
    };
}

mod calls;
mod desktop;
mod devices;
mod foreground;
mod service;
mod sound;
