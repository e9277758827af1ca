"""Bundled data: presets, levels, sprites and small weights."""

from pathlib import Path

ASSETS = Path(__file__).parent
