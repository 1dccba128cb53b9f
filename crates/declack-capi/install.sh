#!/bin/sh
# Copies the built libraries, the header and the pkg-config file under PREFIX.
# Run `cargo build --release` first.
set -eu
prefix=${1:?usage: install.sh PREFIX}
crate=$(dirname "$0")
built=${CARGO_TARGET_DIR:-$crate/../../target}/release
case $(uname) in Darwin) shared=dylib ;; *) shared=so ;; esac

install -d "$prefix/include" "$prefix/lib/pkgconfig"
install -m 755 "$built/libdeclack_capi.$shared" "$prefix/lib"
install -m 644 "$built/libdeclack_capi.a" "$prefix/lib"
install -m 644 "$crate/include/declack.h" "$prefix/include"
install -m 644 "$crate/declack.pc" "$prefix/lib/pkgconfig"
