//! The plug-ins in real hosts, compared with the library.

#![allow(unsafe_code, reason = "a host calls plug-ins through C interfaces")]

mod clap;
mod ladspa;
#[cfg(target_os = "linux")]
mod programs;
mod support;

#[test]
fn an_instance_frees_all_that_it_allocates() {
    for format in ["LADSPA", "CLAP"] {
        let create = || drop(support::create(format, 2, support::RATE));
        create();
        let heap = allocation_counter::measure(create);
        assert!(heap.bytes_total > 0);
        assert_eq!(heap.bytes_current, 0, "{format}");
    }
}
