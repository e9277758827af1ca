"""Sprites and scenery, as arrays."""
