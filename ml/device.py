"""Where torch trains."""

import os
import shutil


def training_device() -> str:
    """A GPU if there is one, unless KNOCKON_DEVICE is `cpu`."""
    # Looking for the driver's program spares importing torch, which takes seconds.
    if os.environ.get("KNOCKON_DEVICE", "").lower() == "cpu" or shutil.which("nvidia-smi") is None:
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
