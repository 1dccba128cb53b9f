//! Turns errors and panics into a status code and a message.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::Display;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclackStatus {
    Ok = 0,
    /// A pointer that is needed was null.
    NullPointer = 1,
    /// A rate, channel count, length, method or control is out of range.
    BadArgument = 2,
    /// The bytes are not a profile that this version reads.
    BadProfile = 3,
    /// The recording is silent, has too few hits, or is mostly speech.
    CannotLearn = 4,
    /// The caller's buffer is too small.
    BufferTooSmall = 5,
    /// A fault in declack. Free the object that was in use.
    InternalError = 6,
}

const MESSAGE_BYTES: usize = 512;

thread_local! {
    // Of fixed size, so that an error on an audio thread allocates nothing.
    static MESSAGE: RefCell<[u8; MESSAGE_BYTES]> = const { RefCell::new([0; MESSAGE_BYTES]) };
}

impl DeclackStatus {
    /// Records `cause` for `declack_last_error`.
    pub(crate) fn because(self, cause: impl Display) -> Self {
        MESSAGE.with_borrow_mut(|message| {
            message.fill(0);
            // The only possible failure is a message cut short, before the final zero.
            let _ = write!(&mut message[..MESSAGE_BYTES - 1], "{cause}");
        });
        self
    }
}

impl From<declack::Error> for DeclackStatus {
    fn from(error: declack::Error) -> Self {
        Self::BadArgument.because(error)
    }
}

/// Runs the body of an exported function, so that no panic reaches the caller.
pub(crate) fn guarded(body: impl FnOnce() -> Result<(), DeclackStatus>) -> DeclackStatus {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => result.err().unwrap_or(DeclackStatus::Ok),
        Err(_) => DeclackStatus::InternalError.because("declack panicked; please report this"),
    }
}

/// Why this thread's last failed call failed, in English. Never null. The text lasts until the
/// thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn declack_last_error() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast())
}
