"""An object as a file describes it, before anything is built."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Node:
    name: str
    parameters: dict[str, Any]
    state: dict[str, Any] = field(default_factory=dict)
