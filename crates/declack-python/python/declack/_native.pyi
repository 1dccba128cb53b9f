from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Unpack

from declack._times import Hit, Label

__all__ = [
    "METHODS",
    "Cleaner",
    "LearnError",
    "Profile",
    "ProfileError",
    "Stream",
    "__version__",
    "analyse",
    "clean",
    "learn",
    "read_labels",
    "write_labels",
]

_Sample = TypeVar("_Sample", np.float32, np.float64, np.int16)
_Path: TypeAlias = str | PathLike[str]
_Taught: TypeAlias = Profile | _Path | Sequence[Profile | _Path] | None
_Link: TypeAlias = Literal["auto", "together", "apart"]
_Stretches: TypeAlias = _Path | Iterable[Sequence[float | str | None]] | NDArray[Any] | None

class _Options(TypedDict, total=False):
    method: str | None
    limit: float | None
    keep_background: bool
    remove_music: bool
    sensitivity: float
    link: _Link

class _RecordingOptions(_Options, total=False):
    only: _Stretches
    except_: _Stretches

__version__: str
METHODS: tuple[str, ...]

class LearnError(ValueError): ...
class ProfileError(ValueError): ...

@final
class Profile:
    def __new__(cls, data: bytes) -> Profile: ...
    @staticmethod
    def load(path: _Path) -> Profile: ...
    def save(self, path: _Path) -> None: ...
    @property
    def hits(self) -> int: ...
    @property
    def lesson_seconds(self) -> float: ...
    @property
    def bandwidth_hz(self) -> float: ...
    def __bytes__(self) -> bytes: ...

@final
class Stream:
    limit: float | None
    keep_background: bool
    remove_music: bool
    sensitivity: float
    link: _Link
    output: Literal["cleaned", "removed", "bypass"]
    def __new__(
        cls,
        rate: int,
        channels: int = 1,
        profile: _Taught = None,
        **options: Unpack[_Options],
    ) -> Stream: ...
    @property
    def latency(self) -> int: ...
    def process(self, block: NDArray[_Sample]) -> NDArray[_Sample]: ...
    def flush(self) -> NDArray[Any]: ...
    def reset(self) -> None: ...
    def set_profile(self, profile: _Taught) -> None: ...

@final
class Cleaner:
    def __new__(
        cls, rate: int, channels: int = 1, profile: _Taught = None, **options: Unpack[_RecordingOptions]
    ) -> Cleaner: ...
    @property
    def hits(self) -> list[Hit]: ...
    def process(self, block: NDArray[_Sample]) -> NDArray[_Sample]: ...
    def finish(self) -> NDArray[Any]: ...

def clean(
    samples: NDArray[_Sample],
    rate: int,
    profile: _Taught = None,
    **options: Unpack[_RecordingOptions],
) -> NDArray[_Sample]: ...
def learn(
    samples: NDArray[_Sample] | Sequence[NDArray[_Sample]], rate: int, *, find: bool = False
) -> Profile: ...
def read_labels(path: _Path) -> list[Label]: ...
def write_labels(path: _Path, hits: Iterable[Hit]) -> None: ...
def analyse(
    samples: NDArray[_Sample],
    rate: int,
    profile: _Taught,
    options: dict[str, Any] | None,
) -> dict[str, Any]: ...
