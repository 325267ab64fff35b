"""Where the embedding model lives, and how it is fetched."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
WEIGHTS = "onnx/model_quantized.onnx"
_WEIGHTS_NAMES = (WEIGHTS, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("autofix") / "all-MiniLM-L6-v2"


def weights_in(folder: Path) -> Path | None:
    """The model's weights, if the folder holds a whole model."""
    with suppress(OSError):
        if (folder / TOKENIZER).is_file():
            return next(filter(Path.is_file, map(folder.joinpath, _WEIGHTS_NAMES)), None)
    return None


def download(folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    from huggingface_hub import hf_hub_download

    for name in TOKENIZER, WEIGHTS:
        hf_hub_download(REPOSITORY, name, local_dir=folder, token=False, force_download=True)
