"""The AMR-WB (G.722.2) encoder and decoder, called through ctypes."""

import ctypes
import sys
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_void_p
from ctypes.util import find_library
from functools import cache
from pathlib import Path

import numpy as np

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 320
BITRATES = (6.60, 8.85, 12.65, 14.25, 15.85, 18.25, 19.85, 23.05, 23.85)
FILE_HEADER = b"#!AMR-WB\n"
LOST_PACKET = b"\x74"
_INSTALLERS = {
    "darwin": "brew install opencore-amr, and for encoding MacPorts' vo-amrwbenc",
    "win32": "put libvo-amrwbenc-0.dll and libopencore-amrwb-0.dll, as MSYS2 has them, on the PATH",
}
INSTALL_HINT = "AMR-WB needs two system libraries: " + _INSTALLERS.get(
    sys.platform, "apt-get install libvo-amrwbenc0 libopencore-amrwb0"
)
_MAC_FOLDERS = ("/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib")
_IS_SOUND = 4  # the header's quality bit

# Bytes per frame type, header included: nine speech modes, comfort noise, then no payload.
_PACKET_BYTES = (18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 1, 1, 1, 1, 1, 1)
_LONGEST_PACKET = max(_PACKET_BYTES)


def _find(name: str) -> str | None:
    on_a_mac = (Path(folder, f"lib{name}.dylib") for folder in _MAC_FOLDERS)
    found = find_library(name) or find_library(f"lib{name}-0")  # as MinGW names it
    return found or next((str(path) for path in on_a_mac if path.exists()), None)


def _open(name: str, prefix: str) -> ctypes.CDLL:
    if (path := _find(name)) is None:
        raise ImportError(INSTALL_HINT)
    library = ctypes.CDLL(path)
    getattr(library, f"{prefix}_init").restype = c_void_p
    getattr(library, f"{prefix}_exit").argtypes = [c_void_p]
    return library


@cache
def encoder() -> ctypes.CDLL:
    library = _open("vo-amrwbenc", "E_IF")
    library.E_IF_encode.argtypes = [c_void_p, c_int, c_void_p, c_void_p, c_int]
    return library


@cache
def decoder() -> ctypes.CDLL:
    library = _open("opencore-amrwb", "D_IF")
    library.D_IF_decode.argtypes = [c_void_p, c_char_p, c_void_p, c_int]
    return library


def encode(pcm: np.ndarray, mode: int, dtx: bool) -> list[bytes]:
    """One packet per 320 int16 samples."""
    library = encoder()
    frames = np.array(pcm, dtype=np.int16).reshape(-1, FRAME_SAMPLES)
    packet = ctypes.create_string_buffer(2 * _LONGEST_PACKET)
    packets = []
    state = library.E_IF_init()
    try:
        for address in _row_addresses(frames):
            size = library.E_IF_encode(state, mode, address, packet, int(dtx))
            packets.append(packet.raw[:size])
    finally:
        library.E_IF_exit(state)
    return packets


def decode(packets: Sequence[bytes]) -> np.ndarray:
    """320 int16 samples per packet."""
    library = decoder()
    frames = np.zeros((len(packets), FRAME_SAMPLES), dtype=np.int16)
    state = library.D_IF_init()
    try:
        for packet, address in zip(packets, _row_addresses(frames), strict=True):
            # The decoder reads as many bytes as the header announces, whatever is there.
            # It ignores the quality bit, and must be told of a damaged frame.
            padded = packet.ljust(_LONGEST_PACKET, b"\0")
            library.D_IF_decode(state, padded, address, int(not packet[0] & _IS_SOUND))
    finally:
        library.D_IF_exit(state)
    return frames.ravel()


def split_packets(stream: bytes, most: int) -> list[bytes]:
    """The first `most` whole packets of a storage-format stream, after its file header."""
    packets: list[bytes] = []
    start = 0
    while start < len(stream) and len(packets) < most:
        stop = start + _PACKET_BYTES[stream[start] >> 3 & 15]
        if stop <= len(stream):
            packets.append(stream[start:stop])
        start = stop
    return packets


def _row_addresses(frames: np.ndarray) -> range:
    return range(frames.ctypes.data, frames.ctypes.data + frames.nbytes, 2 * FRAME_SAMPLES)
