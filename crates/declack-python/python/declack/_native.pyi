from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypeVar, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "METHODS",
    "LearnError",
    "Profile",
    "ProfileError",
    "Stream",
    "__version__",
    "analyse",
    "clean",
    "learn",
]

_Sample = TypeVar("_Sample", np.float32, np.float64, np.int16)
_Path: TypeAlias = str | PathLike[str]
_Taught: TypeAlias = Profile | _Path | Sequence[Profile | _Path] | None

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
    output: Literal["cleaned", "removed", "bypass"]
    def __new__(
        cls,
        rate: int,
        channels: int = 1,
        profile: _Taught = None,
        *,
        method: str | None = None,
        limit: float | None = None,
        keep_background: bool = False,
    ) -> Stream: ...
    @property
    def latency(self) -> int: ...
    def process(self, block: NDArray[_Sample]) -> NDArray[_Sample]: ...
    def flush(self) -> NDArray[Any]: ...
    def reset(self) -> None: ...

def clean(
    samples: NDArray[_Sample],
    rate: int,
    profile: _Taught = None,
    *,
    method: str | None = None,
    limit: float | None = None,
    keep_background: bool = False,
) -> NDArray[_Sample]: ...
def learn(
    samples: NDArray[_Sample] | Sequence[NDArray[_Sample]], rate: int, *, find: bool = False
) -> Profile: ...
def analyse(
    samples: NDArray[_Sample],
    rate: int,
    profile: _Taught,
    method: str | None,
    limit: float | None,
    keep_background: bool,
) -> dict[str, Any]: ...
