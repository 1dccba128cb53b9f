//! Passes the latest value to an audio thread.

use std::sync::{Mutex, PoisonError};

/// The audio thread works on the value in place, so whatever it leaves there is freed by the next
/// [`send`](Self::send), off that thread.
pub struct Handover<T>(Mutex<Slot<T>>);

struct Slot<T> {
    value: Option<T>,
    is_new: bool,
}

impl<T> Default for Handover<T> {
    fn default() -> Self {
        Self(Mutex::new(Slot {
            value: None,
            is_new: false,
        }))
    }
}

impl<T> Handover<T> {
    pub fn send(&self, value: T) {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slot.value = Some(value);
        slot.is_new = true;
    }

    /// Calls `take` if a value has been sent since it was last called. It never waits.
    pub fn receive(&self, take: impl FnOnce(&mut T)) {
        if let Ok(mut slot) = self.0.try_lock()
            && std::mem::take(&mut slot.is_new)
            && let Some(value) = &mut slot.value
        {
            take(value);
        }
    }
}
