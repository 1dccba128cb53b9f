#!/usr/bin/env bash
# The C and Python interfaces, and installing declack from outside the checkout.
# The wheel is built from the last commit.
set -euo pipefail
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export DECLACK=$root/target/release/declack XDG_CONFIG_HOME=$work/config
python_tests=$root/crates/declack-python/tests

# Reuses the release build's dependencies, and leaves its programs as they are.
elsewhere() { CARGO_BUILD_BUILD_DIR=$root/target CARGO_TARGET_DIR=$work/target "$@"; }

echo "== The library without its default features"
if cargo tree --quiet -p declack --no-default-features -e normal | grep faer; then exit 1; fi
cargo clippy --quiet --release --locked -p declack --no-default-features -- -D warnings

echo "== Python"
pip install --quiet 'dask[distributed]' maturin pytest soundfile
elsewhere pip install --quiet --force-reinstall --no-deps --no-build-isolation "git+file://$root"
grep -q '^Tag: cp310-abi3-' <<<"$(python -c 'import importlib.metadata as m; print(m.distribution("declack").read_text("WHEEL"))')"
mypy --strict --ignore-missing-imports --allow-untyped-calls crates/declack-python/python examples
cd "$work"
python -m mypy.stubtest --concise declack
pytest --quiet -p no:cacheprovider "$python_tests"

PYTHONPATH=$python_tests python - <<'PYTHON'
import soundfile
from signals import RATE, keystrokes, voice

soundfile.write("typing.wav", keystrokes(10, seed=1), RATE, "PCM_16")
soundfile.write("noisy.wav", voice(2) + keystrokes(2, seed=2), RATE, "PCM_16")
PYTHON
"$DECLACK" learn typing.wav -o keyboard.declack

echo "== C"
capi=$root/crates/declack-capi
"$capi/install.sh" prefix
export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
read -ra flags <<<"-Wall -Wextra -pedantic -Werror $(pkg-config --cflags --libs declack) -Wl,-rpath,$work/prefix/lib"
cc -std=c99 "$capi/examples/filter.c" "${flags[@]}" -o filter
cc -std=c99 -fsanitize=address,undefined "$capi/tests/contract.c" "${flags[@]}" -o contract
c++ -fsyntax-only -x c++ prefix/include/declack.h
sox typing.wav -t f32 - | ./contract
sox noisy.wav -t f32 - | ./filter 16000 1 keyboard.declack >filtered.f32
python - <<'PYTHON'
import declack, numpy, soundfile

expected = declack.clean(*soundfile.read("noisy.wav"), "keyboard.declack")
numpy.testing.assert_array_equal(numpy.fromfile("filtered.f32", "f4"), expected)
PYTHON

echo "== cargo install, from the packaged crates"
# What is checked here is that the sources are complete, so our own crates are built quickly.
libraries=(declack declack-live declack-media declack-profiles)
packages=(-p declack-cli)
settings=(--config profile.release.package.declack-cli.opt-level=0)
for name in "${libraries[@]}"; do packages+=(-p "$name"); done
cargo package --quiet --manifest-path "$root/Cargo.toml" --target-dir packaged --no-verify --allow-dirty "${packages[@]}"
for crate in packaged/package/*.crate; do tar xzf "$crate"; done
for name in "${libraries[@]}"; do
    settings+=(--config "profile.release.package.$name.opt-level=0")
    settings+=(--config "patch.crates-io.$name.path='$(echo "$work/$name"-[0-9]*)'")
done
elsewhere cargo install --quiet --path declack-cli-*/ --root installed "${settings[@]}"

sox noisy.wav short.wav trim 0.4 0.3
"$DECLACK" clean short.wav --profile keyboard.declack -o expected.wav
installed/bin/declack clean short.wav --profile keyboard.declack -o installed.wav
cmp installed.wav expected.wav
