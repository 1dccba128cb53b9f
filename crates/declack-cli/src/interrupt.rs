//! Signals that end the program: unfinished files are removed, and live audio stops in good order.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The signal that has arrived, or 0. Its first use starts the watch.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(|| {
    let signal = Arc::default();
    // Without the watch a signal only leaves a hidden file, which the next run clears away.
    #[cfg(unix)]
    let _ = watch(&signal);
    signal
});

/// An unfinished file, which is removed if a signal ends the program while this value lives.
pub struct RemoveOnSignal(PathBuf);

impl RemoveOnSignal {
    pub fn create<T>(path: &Path, create: impl FnOnce(&Path) -> Result<T>) -> Result<(T, Self)> {
        LazyLock::force(&SIGNAL);
        let mut unfinished = unfinished();
        let created = create(path)?;
        unfinished.push(path.to_owned());
        Ok((created, Self(path.to_owned())))
    }
}

impl Drop for RemoveOnSignal {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn stop_signals() -> Vec<c_int> {
    // Under `nohup`, standard error is no terminal, and a hang-up must not stop the program.
    #[cfg(unix)]
    if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        return vec![SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
    }
    vec![SIGINT, SIGTERM]
}

/// A flag that is set, in place of the program's ending, when it is told to stop.
pub fn stop_flag() -> Result<Arc<AtomicBool>> {
    let stop = Arc::<AtomicBool>::default();
    for signal in stop_signals() {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}

pub fn stop_if_signalled() {
    match SIGNAL.load(Ordering::SeqCst) {
        0 => {}
        signal => stop(signal as i32),
    }
}

fn stop(signal: i32) -> ! {
    // Held to the end, so that no other thread starts a file.
    let unfinished = unfinished();
    for path in unfinished.iter() {
        let _ = std::fs::remove_file(path);
    }
    // A shell stops its loop only if the program dies of the signal itself.
    #[cfg(unix)]
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}

#[cfg(unix)]
fn watch(arrived: &Arc<AtomicUsize>) -> std::io::Result<()> {
    let fatal = stop_signals();
    let mut signals = signal_hook::iterator::Signals::new(&fatal)?;
    for signal in fatal {
        signal_hook::flag::register_usize(signal, Arc::clone(arrived), signal as usize)?;
    }
    // Once caught, a limit on file size is an ordinary write error.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    std::thread::Builder::new().spawn(move || {
        signals
            .forever()
            .next()
            .map(|signal| -> () { stop(signal) })
    })?;
    Ok(())
}
