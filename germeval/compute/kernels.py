"""Compiling hot loops with numba."""

import logging
import os
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

log = logging.getLogger(__name__)

# Sums may be reordered and fused, which makes SIMD possible. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL while running, and cache on disk if a folder is writable."""
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    # Wrappers for C callers would only add to the time that the first run spends compiling.
    options["no_cfunc_wrapper"] = True
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba's way to say that it found no such folder.
        return numba.njit(**options)(function)


class _CompileNotice(event.Listener):
    """Says once why a run is slower than usual."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("germeval"):
            self.given = True
            where = os.environ.get("NUMBA_CACHE_DIR") or "the install or your home folder"
            log.info("Compiling for this machine. Later runs skip this if %s is writable.", where)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
