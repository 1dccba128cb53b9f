#!/usr/bin/env bash
# The tests that depend on ffmpeg's version, again with a current one. Debian's is years old.
set -euo pipefail

if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install a current ffmpeg from conda-forge: see https://mamba.readthedocs.io" >&2
    exit 1
fi
prefix=$PWD/target/current-ffmpeg
[ -x "$prefix/env/bin/ffmpeg" ] || micromamba create -y -q -p "$prefix/env" -c conda-forge 'ffmpeg>=8'
# Only these two, so that the environment's other programs shadow nothing.
mkdir -p "$prefix/bin"
ln -sf ../env/bin/ffmpeg ../env/bin/ffprobe "$prefix/bin"
export PATH=$prefix/bin:$PATH
ffmpeg -version | sed -n 1p

# With no -p, the dependencies keep their features and are not built again.
cargo test --release --locked --test files -- --include-ignored damage:: endings:: keeping:: time:: video:: pcm_in_mp4
