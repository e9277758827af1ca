"""Frames of sprites: their layout, and the network that reads them."""
