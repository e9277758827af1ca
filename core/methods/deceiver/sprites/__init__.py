"""What the generators need to know of frames of sprites."""
