"""One file per model: a zip archive of JSON and raw arrays, from which no code is run."""

from spkrec.persistence._file import load, save

__all__ = ["load", "save"]
