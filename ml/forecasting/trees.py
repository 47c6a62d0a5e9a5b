"""LightGBM, made safe to use beside torch."""

import sys

from knockon.ml.results import UnusableInput

try:
    import lightgbm
except OSError as error:
    raise UnusableInput(
        "LightGBM cannot start without OpenMP. On macOS run `brew install libomp`, and on Debian `apt install libgomp1`."
    ) from error

if sys.platform == "darwin":  # Each library brings its own OpenMP there, and a second thread crashes (pytorch#191933).
    lightgbm.basic._LIB.LGBM_SetMaxThreads(1)

__all__ = ["lightgbm"]
