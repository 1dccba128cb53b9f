//! The state that JavaScript fills before a call and reads after it.

use std::any::Any;
use std::cell::RefCell;
use std::error::Error;

use declack::Config;
use slab::Slab;

pub type Outcome = Result<usize, Box<dyn Error>>;

#[derive(Default)]
pub struct Exchange {
    pub samples: Vec<f32>,
    pub bytes: Vec<u8>,
    /// What the next stream or cleaner is made with.
    pub config: Config,
    pub objects: Objects,
    /// The latest error, in UTF-16.
    message: Vec<u16>,
}

/// Streams, cleaners and lessons, which JavaScript names by handle.
#[derive(Default)]
pub struct Objects(Slab<Box<dyn Any>>);

impl Objects {
    pub fn add(&mut self, object: impl Any) -> usize {
        self.0.insert(Box::new(object))
    }

    pub fn get<T: Any>(&mut self, handle: usize) -> Result<&mut T, &'static str> {
        let object = self.0.get_mut(handle).and_then(|it| it.downcast_mut());
        object.ok_or("the handle is not open")
    }
}

thread_local!(static EXCHANGE: RefCell<Exchange> = RefCell::default());

/// Runs the body of an export. An error becomes -1, and its text the message.
pub fn call(body: impl FnOnce(&mut Exchange) -> Outcome) -> isize {
    EXCHANGE.with_borrow_mut(|exchange| match body(exchange) {
        Ok(value) => value as isize,
        Err(error) => {
            exchange.message = error.to_string().encode_utf16().collect();
            -1
        }
    })
}

/// Sets the length of the samples, and returns their address.
#[unsafe(no_mangle)]
extern "C" fn samples_resize(len: usize) -> *mut f32 {
    EXCHANGE.with_borrow_mut(|it| {
        it.samples.resize(len, 0.0);
        it.samples.as_mut_ptr()
    })
}

/// Sets the length of the bytes, and returns their address.
#[unsafe(no_mangle)]
extern "C" fn bytes_resize(len: usize) -> *mut u8 {
    EXCHANGE.with_borrow_mut(|it| {
        it.bytes.resize(len, 0);
        it.bytes.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn message_address() -> *const u16 {
    EXCHANGE.with_borrow(|it| it.message.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn message_len() -> usize {
    EXCHANGE.with_borrow(|it| it.message.len())
}

#[unsafe(no_mangle)]
extern "C" fn object_close(handle: usize) {
    EXCHANGE.with_borrow_mut(|it| it.objects.0.try_remove(handle));
}
