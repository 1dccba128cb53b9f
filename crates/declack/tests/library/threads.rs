//! A stream is made on one thread and runs on another.

use declack::{Method, Stream};

use crate::audio::*;

#[test]
fn a_stream_moved_to_a_new_thread_does_not_allocate() {
    for method in Method::ALL {
        let mut stream = Stream::new(RATE, 1, &taught(method)).unwrap();
        let mut samples = TALK[..4 * SECOND].to_vec();
        let audio_thread = std::thread::spawn(move || {
            assert_no_alloc::assert_no_alloc(|| stream.process(&mut samples).unwrap());
            assert_no_alloc::violation_count()
        });
        assert_eq!(audio_thread.join().unwrap(), 0, "{method}");
    }
}
