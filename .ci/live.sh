#!/usr/bin/env bash
# What `cargo test` leaves out of live use: the plug-in's size, the plug-in in PipeWire, and the ALSA build.
set -euo pipefail

# The default build must work where ALSA's headers are missing.
if cargo tree --locked -p declack-cli -e normal --prefix none | grep '^alsa-sys '; then
    echo "the default build of declack-cli needs ALSA's headers" >&2
    exit 1
fi

# This is the whole workspace's build, in which the library has all its methods.
size=$(stat --format=%s target/release/libdeclack_plugin.so)
if [ "$size" -ge 3000000 ]; then
    echo "the plug-in has $size bytes; does it link a method that it does not run?" >&2
    exit 1
fi

# The ALSA build takes the place of the default one, which later steps expect.
default=$(mktemp)
cp -p target/release/declack "$default"
trap 'mv "$default" target/release/declack' EXIT
# With no -p, the dependencies keep their features and are not built again.
cargo test --locked --release --features declack-cli/alsa --test live -- \
    --include-ignored alsa_devices filter_chain
