"""Put llama.cpp and a small real model into `.model/`, unless they are there already."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.lab import CHECKOUT

LLAMA_BUILD = "9222"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]

HERE = Path(__file__).parent
FOLDER = CHECKOUT / ".model"
PATIENCE = 900  # seconds for one download
DOWNLOAD_SETTINGS = {
    "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",  # the model is public, and needs nobody's login
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "NO_COLOR": "1",  # its error becomes the reason for the skip
}


class Unavailable(Exception):
    """Something cannot be installed here, which is no fault of the product's."""


def llama_server():
    """The path of the program."""
    prefix = FOLDER / f"llama-{LLAMA_BUILD}"
    ready = prefix / "ready"
    if not ready.exists():
        if not shutil.which("micromamba"):
            raise Unavailable("micromamba, which installs llama.cpp, is not on PATH")
        # What an interrupted installation has left would stop this one.
        shutil.rmtree(prefix, ignore_errors=True)
        places = ["--root-prefix", FOLDER / "micromamba", "--prefix", prefix]
        channel = ["--override-channels", "--channel", "conda-forge"]
        package = f"llama.cpp={LLAMA_BUILD}=cpu*"
        _fetch("llama.cpp", "micromamba", "create", "--yes", "--quiet", *places, *channel, package)
        ready.touch()
    return prefix / "bin" / "llama-server"


def model():
    """The path of the model's GGUF file."""
    target = FOLDER / f"{Path(MODEL).name}.gguf"
    if target.exists():
        return target

    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as name:
        scratch = Path(name)
        programs = _conversion_tools(scratch / "venv")
        weights = scratch / "weights"
        _fetch(MODEL, programs / "hf", "download", MODEL, *MODEL_FILES, "--local-dir", weights)

        # The converter is ours, so its failure is an error and no reason to skip.
        converted = scratch / target.name
        subprocess.run([programs / "python", HERE / "convert.py", weights, converted], check=True)
        converted.rename(target)
    return target


def _conversion_tools(venv):
    """Make an environment for them, and return the folder of its programs."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python"]
    _fetch("gguf", *pip, "install", "--quiet", "--no-compile", "-r", HERE / "requirements.txt")
    return venv / "bin"


def _fetch(what, *command):
    try:
        done = subprocess.run(
            command,
            env=os.environ | DOWNLOAD_SETTINGS,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"could not get {what} within {PATIENCE} s") from None
    if done.returncode:
        raise Unavailable(f"could not get {what}: {done.stderr.strip()[-400:]}")
