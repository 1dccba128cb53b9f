//! System libraries that are loaded as the program runs, so that building needs no headers and
//! cleaning a file needs no library.

/// Declares a struct of C functions. Its `get` returns `None` if the library is missing.
macro_rules! dynamic_library {
    ($library:ident = $file:literal; $(fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {
        pub struct $library {
            $(pub $name: unsafe extern "C" fn $arguments $(-> $result)?,)*
            _library: libloading::Library,
        }

        impl $library {
            #[allow(unsafe_code, reason = "nothing can check a C library's types")]
            pub fn get() -> Option<&'static Self> {
                static LOADED: std::sync::OnceLock<Option<$library>> = std::sync::OnceLock::new();
                // SAFETY: the file's name fixes the version of its interface, and so each
                // function's type. The library is never unloaded.
                let load = || unsafe {
                    let library = libloading::Library::new($file).ok()?;
                    Some(Self {
                        $($name: *library.get(stringify!($name).as_bytes()).ok()?,)*
                        _library: library,
                    })
                };
                LOADED.get_or_init(load).as_ref()
            }
        }
    };
}

pub(crate) use dynamic_library;
