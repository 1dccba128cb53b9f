//! The caller's pointers as Rust values. A reference in a signature (`Option<&T>`,
//! `Option<Box<T>>`) has the layout of a nullable pointer, so only arrays need unsafe code.

use std::mem::MaybeUninit;
use std::slice;

use crate::DeclackStatus;

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T, DeclackStatus> {
    pointer.ok_or_else(|| DeclackStatus::NullPointer.because(format_args!("`{name}` is null")))
}

/// Stores what `make` returns behind the caller's `out`, which is null after any failure.
pub(crate) fn create<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    name: &str,
    make: impl FnOnce() -> Result<T, DeclackStatus>,
) -> Result<(), DeclackStatus> {
    let out = required(out, name)?.write(std::ptr::null_mut());
    *out = Box::into_raw(Box::new(make()?));
    Ok(())
}

/// Refuses a null or misaligned array, and a length that no array has, such as a cast -1.
fn check_array<T>(start: *const T, len: usize, name: &str) -> Result<(), DeclackStatus> {
    required((!start.is_null()).then_some(()), name)?;
    let refuse = |why| Err(DeclackStatus::BadArgument.because(format_args!("`{name}` {why}")));
    if !start.is_aligned() {
        return refuse("is misaligned");
    }
    if len > isize::MAX as usize / size_of::<T>() {
        return refuse("cannot be as long as stated");
    }
    Ok(())
}

/// # Safety
/// A non-null `start` points to `len` elements that nothing changes during `'a`.
pub(crate) unsafe fn array<'a, T>(
    start: *const T,
    len: usize,
    name: &str,
) -> Result<&'a [T], DeclackStatus> {
    if len == 0 {
        return Ok(&[]);
    }
    check_array(start, len, name)?;
    // SAFETY: checked above as far as can be; the rest is the caller's promise.
    Ok(unsafe { slice::from_raw_parts(start, len) })
}

/// # Safety
/// A non-null `start` points to `len` elements that nothing else uses during `'a`.
pub(crate) unsafe fn array_mut<'a, T>(
    start: *mut T,
    len: usize,
    name: &str,
) -> Result<&'a mut [T], DeclackStatus> {
    if len == 0 {
        return Ok(&mut []);
    }
    check_array(start, len, name)?;
    // SAFETY: checked above as far as can be; the rest is the caller's promise.
    Ok(unsafe { slice::from_raw_parts_mut(start, len) })
}
