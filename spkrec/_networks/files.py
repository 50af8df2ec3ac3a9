"""Where a network's file is: in the user's folder, or on the model hub."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spkrec._base.parameters import import_extra

_HUB_SECONDS = 4


class HubFile(NamedTuple):
    repository: str
    filename: str
    revision: str | None = None
    sha256: str | None = None


PINNED = {
    "campplus": HubFile(
        "csukuangfj/speaker-embedding-models",
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    ),
    "silero_vad": HubFile(
        "istupakov/silero-vad-onnx",
        "silero_vad.onnx",
        "b3e3ee3cce4c11ceb63b1a0b229d916069c1ddf6",
        "1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3",
    ),
}


def _fetch(file: HubFile, remedy: str) -> str:
    hub = import_extra("huggingface_hub", "onnx", "Downloading a network")
    where = {"repo_id": file.repository, "filename": file.filename, "revision": file.revision}
    with suppress(OSError):
        return hub.hf_hub_download(**where, local_files_only=True)
    url = hub.hf_hub_url(**where)
    try:
        hub.get_hf_file_metadata(url, timeout=_HUB_SECONDS)  # a download would retry for minutes
        return hub.hf_hub_download(**where)
    except Exception as error:  # the hub's errors and its HTTP library's share no base class
        raise ConnectionError(
            f"The model hub did not give {file.filename} ({type(error).__name__}). "
            f"Get it from {url}, and {remedy}."
        ) from error


@cache
def download(file: HubFile, remedy: str = "pass its path") -> Path:
    """The file in Hugging Face's cache, which needs no connection once it is there."""
    path = Path(_fetch(file, remedy))
    if file.sha256:
        with path.open("rb") as content:
            found = hashlib.file_digest(content, "sha256").hexdigest()
        if found != file.sha256:
            raise OSError(
                f"{path.resolve()} has the SHA-256 {found}, not {file.sha256}. Delete it to "
                f"download it again, or get the right file and {remedy}."
            )
    return path


def network_path(name: str) -> Path:
    """A pinned network: from the folder in SPKREC_MODELS if it is there, else from the hub."""
    folder = os.environ.get("SPKREC_MODELS")
    paths = {other: Path(folder or "", f"{other}.onnx").expanduser() for other in PINNED}
    missing = [other for other, path in paths.items() if not (folder and path.is_file())]
    if name not in missing:
        return paths[name]
    place = folder or "a folder, and set the environment variable SPKREC_MODELS to that folder"
    others = (
        f"; likewise {other}.onnx, from https://huggingface.co/{file.repository}/resolve/"
        f"{file.revision}/{file.filename}"
        for other, file in PINNED.items()
        if other != name and other in missing
    )
    remedy = f"save it as {name}.onnx in {place}{''.join(others)}"
    return download(PINNED[name], f"{remedy}. In Python, recipes.recognizer needs no network")
