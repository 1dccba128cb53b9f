//! Turns another crate's panic on a damaged file into an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use symphonia::core::errors::Error;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Outside,
    Guarding,
    /// A parser called back into this crate, which panicked. That is a bug, and must be seen.
    OwnPanic,
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State::Outside) };
}

/// Runs another crate's parser or decoder. A panic in this crate's own code passes through.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let is_own = panic
                .location()
                .is_some_and(|place| is_own_file(place.file()));
            if STATE.get() == State::Guarding && is_own {
                STATE.set(State::OwnPanic);
            }
            if STATE.get() != State::Guarding {
                report(panic);
            }
        }));
    });
    STATE.set(State::Guarding);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    match (result, STATE.replace(State::Outside)) {
        (Ok(result), _) => result,
        (Err(panic), State::OwnPanic) => panic::resume_unwind(panic),
        (Err(_), _) => Err(Error::DecodeError("the decoder cannot make sense of it")),
    }
}

fn is_own_file(file: &str) -> bool {
    Path::new(file!())
        .parent()
        .is_some_and(|sources| Path::new(file).starts_with(sources))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_crates_panic_becomes_an_error() {
        let foreign = guarded(|| Ok(fastrand::Rng::with_seed(1).u8(0..0)));
        assert!(matches!(foreign, Err(Error::DecodeError(_))));
        assert!(panic::catch_unwind(|| guarded::<()>(|| panic!("ours"))).is_err());
    }
}
