"""The test sets: seeded mixtures of real recordings from one corpus folder."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

Audio = NDArray[np.float64]
Float = TypeVar("Float", np.float32, np.float64)
STORED_RATE = 48_000
NARROW_BAND_SNRS = (-10, -5, 0, 5, 10)


@dataclass(frozen=True)
class Case:
    name: str
    rate: int
    noisy: Audio
    clean: Audio | None = None  # None for a real recording, which has no reference.
    transient: Audio | None = None  # The transient part of `noisy`.
    teach: Audio | None = None  # Other hits of the same object, without speech, at another gain.
    asks: Literal["speech", "keeping", "silence"] = "speech"  # What the measures look for.


def resample(x: NDArray[Float], source: int, target: int) -> NDArray[Float]:
    resampled: NDArray[Float] = x if source == target else soxr.resample(x, source, target)
    return resampled


@cache
def load(path: Path, rate: int) -> Audio:
    x, native = soundfile.read(path)
    return resample(x, native, rate)


def files(folder: Path, pattern: str = "*") -> list[Path]:
    found = sorted(p for p in folder.glob(pattern) if p.is_file())
    if not found:
        raise SystemExit(f"nothing matches {folder / pattern}: docs/corpus.md says what a corpus holds")
    return found


def seeded(name: str) -> Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


def rms(x: Audio) -> float:
    return float(np.sqrt(np.mean(x**2)))


def db(value: float) -> float:
    return float(10 ** (value / 20))


def events(path: Path, rate: int) -> list[Audio]:
    """A source's events, which are stored with 100 ms of zeros after each."""
    x = load(path, STORED_RATE)
    sound = np.flatnonzero(x)
    runs = np.split(sound, np.flatnonzero(np.diff(sound) > STORED_RATE // 11) + 1)
    return [soxr.resample(x[run[0] : run[-1] + 1], STORED_RATE, rate) for run in runs]


def excerpt(x: Audio, length: int, rng: Generator) -> Audio:
    start = rng.integers(max(len(x) - length, 1))
    return np.resize(x[start:], length)


def talk(corpus: Path, rate: int, seconds: int, talkers: int, rng: Generator) -> Audio:
    """Half a second of pause, then turns of speech. 48 kHz cases use full-band talkers only."""
    paths = files(corpus / "speech", "vctk-*" if rate == 48_000 else "libri-*")
    turns, length = [np.zeros(rate // 2)], seconds * rate
    for index in rng.permutation(len(paths)):
        x = load(paths[index], rate)
        x = excerpt(x, min(len(x), length // talkers), rng)
        ramp = np.minimum(1, np.minimum(np.arange(len(x)), np.arange(len(x))[::-1]) / (rate / 50))
        turns.append(x * ramp / rms(x))
        if sum(map(len, turns)) >= length:
            break
    return np.concatenate(turns)[:length] * db(rng.uniform(-38, -26))


def scatter(hits: list[Audio], starts: NDArray[np.int64], length: int, rng: Generator) -> Audio:
    out = np.zeros(length)
    for start in starts:
        hit = hits[rng.integers(len(hits))][: length - start]
        out[start : start + len(hit)] += hit * db(rng.uniform(-6, 0))
    return out


def lesson(hits: list[Audio], peak: float, floor: float, rate: int, rng: Generator) -> Audio:
    """What a user would record to teach the noise: up to 30 hits over a quiet floor."""
    parts = [np.zeros(rate // 2)]
    for hit in hits[:30]:
        parts += [hit, np.zeros(int(rng.uniform(0.1, 0.35) * rate))]
    dry = np.concatenate(parts)
    x: Audio = dry * peak / np.abs(dry).max() + rng.normal(0, floor, len(dry))
    return x * min(db(rng.uniform(-10, 10)), 0.95 / float(np.abs(x).max()))


def finish(
    name: str,
    rate: int,
    clean: Audio,
    rest: Audio,
    transient: Audio | None = None,
    teach: Audio | None = None,
) -> Case:
    noisy = clean + rest + (0 if transient is None else transient)
    gain = min(1.0, 0.95 / np.abs(noisy).max())
    scaled = None if transient is None else transient * gain
    return Case(name, rate, noisy * gain, clean * gain, scaled, teach)


def paper(kind: str, corpus: Path) -> Iterator[Case]:
    """Talmon et al. 2012: 20 s, five talkers, 30 events at the speech's peak, white noise 20 dB."""
    rate, paths = 16_000, files(corpus / "transients" / kind)
    for n in range(8):
        path = paths[n % len(paths)]
        rng = seeded(name := f"{path.stem}-paper{n}")
        clean, hits = talk(corpus, rate, 20, 5, rng), events(path, rate)
        starts = ((np.arange(30) + rng.uniform(0, 0.6, 30)) * 0.64 * rate + rate // 2).astype(int)
        transient = scatter(hits[1::2], starts, len(clean), rng)
        peak = np.abs(clean).max()
        transient *= peak / np.abs(transient).max()
        teach = lesson(hits[::2], peak, rms(clean) * db(-40), rate, rng)
        yield finish(name, rate, clean, rng.normal(0, rms(clean) * db(-20), len(clean)), transient, teach)


def everyday(kinds: tuple[str, ...], per_second: float, corpus: Path) -> Iterator[Case]:
    """Transients over speech at 0 to 15 dB, with a real room 30 dB down; half at 48 kHz."""
    paths = [p for kind in kinds for p in files(corpus / "transients" / kind)]
    rooms = files(corpus / "background")
    for n in range(24):
        path, rate, snr = paths[n % len(paths)], (16_000, 48_000)[n // 12], (0, 5, 10, 15)[n // 3 % 4]
        rng = seeded(name := f"{path.stem}-{snr}dB-{n}")
        clean, hits = talk(corpus, rate, 8, 1, rng), events(path, rate)
        count = round(8 * per_second * min(1.0, 0.3 * rate / np.mean([len(h) for h in hits])))
        transient = scatter(hits[1::2], rng.integers(len(clean), size=count), len(clean), rng)
        transient *= rms(clean) * db(-snr) / rms(transient)
        room = excerpt(load(rooms[n % len(rooms)], rate), len(clean), rng)
        teach = lesson(hits[::2], np.abs(transient).max(), rms(clean) * db(-40), rate, rng)
        yield finish(name, rate, clean, room * rms(clean) * db(-30) / rms(room), transient, teach)


def background(corpus: Path) -> Iterator[Case]:
    paths = files(corpus / "background")
    for n in range(24):
        path, rate, snr = paths[n % len(paths)], (16_000, 48_000)[n // 12], (0, 5, 10, 15)[(n + n // 12) % 4]
        rng = seeded(name := f"{path.stem}-{snr}dB-{n}")
        clean = talk(corpus, rate, 8, 1, rng)
        noise = excerpt(load(path, rate), len(clean), rng)
        yield finish(name, rate, clean, noise * rms(clean) * db(-snr) / rms(noise))


def untouched(corpus: Path) -> Iterator[Case]:
    """Clean speech, with a keyboard taught but never heard: any change is damage."""
    paths = files(corpus / "transients" / "keyboard")
    for n in range(12):
        rng, rate = seeded(name := f"clean-{n}"), (16_000, 48_000)[n // 8]
        clean = talk(corpus, rate, 8, 1, rng)
        hits = events(paths[n % len(paths)], rate)
        teach = lesson(hits[::2], np.abs(clean).max(), rms(clean) * db(-40), rate, rng)
        yield finish(name, rate, clean, np.zeros_like(clean), teach=teach)


def at_level(x: Audio, level: float) -> Audio:
    return x * level / rms(x)


def quiet_room(corpus: Path, n: int, length: int, level: float, rng: Generator) -> Audio:
    steady = [p for p in files(corpus / "background") if re.search("air|fan|dryer", p.name)]
    return at_level(excerpt(load(steady[n % len(steady)], STORED_RATE), length, rng), level)


def typed(corpus: Path, n: int, length: int, level: float, rng: Generator) -> tuple[Audio, Audio]:
    """Four keystrokes a second, and a lesson with that keyboard's other keys."""
    keyboards = files(corpus / "transients" / "keyboard")
    hits = events(keyboards[n % len(keyboards)], STORED_RATE)
    starts = rng.integers(length, size=4 * length // STORED_RATE)
    keys = at_level(scatter(hits[1::2], starts, length, rng), level)
    return keys, lesson(hits[::2], np.abs(keys).max(), level * db(-30), STORED_RATE, rng)


def soft_keys(corpus: Path) -> Iterator[Case]:
    """Four seconds of talk, then four of quiet typing. The room is part of the reference."""
    for n in range(12):
        rng, half = seeded(name := f"soft-{n}"), 4 * STORED_RATE
        speech = talk(corpus, STORED_RATE, 4, 1, rng)
        keys, teach = typed(corpus, n, half, rms(speech) * db((-25, -30)[n % 2]), rng)
        clean = np.pad(speech, (0, half)) + quiet_room(corpus, n, 2 * half, rms(speech) * db(-38), rng)
        yield finish(name, STORED_RATE, clean, np.zeros(2 * half), np.pad(keys, (half, 0)), teach)


def voices(corpus: Path) -> Iterator[Case]:
    """Three seconds of talk, then up to ten of some other use of the voice."""
    for n, path in enumerate(files(corpus / "voices")):
        rng = seeded(path.stem)
        speech = talk(corpus, STORED_RATE, 3, 1, rng)
        voice = at_level(load(path, STORED_RATE)[: 10 * STORED_RATE], rms(speech))
        clean = np.pad(np.concatenate([speech, voice]), (0, STORED_RATE // 2))
        room = quiet_room(corpus, n, len(clean), rms(speech) * db(-35), rng)
        yield replace(finish(path.stem, STORED_RATE, clean, room), asks="keeping")


def music(has_typing: bool, corpus: Path) -> Iterator[Case]:
    """Music alone for six seconds, and then 15 dB quieter under six of talk."""
    half = 6 * STORED_RATE
    fader = db(1) ** np.interp(np.arange(2 * half) / STORED_RATE, [5.5, 6.5], [0, -15])
    for n, path in enumerate(files(corpus / "music")):
        rng = seeded(path.stem)
        speech = talk(corpus, STORED_RATE, 6, 1, rng)
        tune = at_level(excerpt(load(path, STORED_RATE), 2 * half, rng), rms(speech))
        room, keys, teach = quiet_room(corpus, n, 2 * half, rms(speech) * db(-45), rng), None, None
        if has_typing:
            keys, teach = typed(corpus, n, half, rms(speech) * db(-8), rng)
            keys = np.pad(keys, (half, 0))
        clean = tune * fader + np.pad(speech, (half, 0))
        yield replace(finish(path.stem, STORED_RATE, clean, room, keys, teach), asks="keeping")


def pauses(corpus: Path) -> Iterator[Case]:
    """Five seconds of talk and a minute without, in one background. Every third has typing too."""
    length = 65 * STORED_RATE
    for n, path in enumerate(files(corpus / "background")):
        rng = seeded(path.stem)
        speech, keys, teach = talk(corpus, STORED_RATE, 5, 1, rng), None, None
        noise = at_level(load(path, STORED_RATE)[2 * STORED_RATE :], rms(speech) * db(-15))
        if n % 3 == 0:
            keys, teach = typed(corpus, n, length, rms(speech) * db(-10), rng)
        clean, looped = np.pad(speech, (0, length - len(speech))), np.resize([noise, noise[::-1]], length)
        yield replace(finish(path.stem, STORED_RATE, clean, looped, keys, teach), asks="silence")


def narrowband(noises: str, repeats: int, corpus: Path) -> Iterator[Case]:
    """Sun and Qin: NOIZEUS sentences at 8 kHz, at each SNR in turn."""
    sentences, rate, n = files(corpus / "noizeus" / "clean"), 8_000, 0
    for path in files(corpus / noises) * repeats:
        for snr in NARROW_BAND_SNRS:
            rng = seeded(name := f"{path.stem}-{snr}dB-{n}")
            clean = load(sentences[n * 7 % len(sentences)], rate)
            noise = excerpt(load(path, rate), len(clean), rng)
            yield finish(name, rate, clean, noise * rms(clean) * db(-snr) / rms(noise))
            n += 1


def voicebank(corpus: Path) -> Iterator[Case]:
    for path in files(corpus / "voicebank" / "noisy"):
        clean = load(corpus / "voicebank" / "clean" / path.name, 16_000)
        yield Case(path.stem, 16_000, load(path, 16_000), clean)


def real(corpus: Path) -> Iterator[Case]:
    for path in files(corpus / "real"):
        yield Case(path.stem, 48_000, load(path, 48_000))


SETS: dict[str, Callable[[Path], Iterator[Case]]] = {
    "paper-keyboard": partial(paper, "keyboard"),
    "paper-household": partial(paper, "household"),
    "paper-knock": partial(paper, "knock"),
    "typing": partial(everyday, ("keyboard",), 6.0),
    "knocks": partial(everyday, ("knock", "household"), 2.0),
    "unusual": partial(everyday, ("unusual",), 1.5),
    "soft-keys": soft_keys,
    "background": background,
    "pauses": pauses,
    "voices": voices,
    "music": partial(music, False),
    "music-typing": partial(music, True),
    "clean": untouched,
    "noizeus": partial(narrowband, "noizeus/noise", 2),
    "jackhammer": partial(narrowband, "jackhammer", 2),
    "voicebank": voicebank,
    "real": real,
}
# The papers' sets are scored as the papers did, with raw narrow-band PESQ.
NARROW_BAND = {"paper-keyboard", "paper-household", "paper-knock", "noizeus", "jackhammer"}


def typing_audio(corpus: Path, rate: int, seconds: float) -> tuple[Audio, Audio]:
    """Speech with typing, repeated to length, and a lesson: what the speed benchmarks run on."""
    cases = [case for case in SETS["typing"](corpus) if case.rate == (16_000 if rate <= 16_000 else 48_000)]
    noisy, teach = np.concatenate([case.noisy for case in cases]), cases[0].teach
    assert teach is not None
    noisy, teach = (resample(x, cases[0].rate, rate) for x in (noisy, teach))
    return np.resize(noisy, round(seconds * rate)), teach
