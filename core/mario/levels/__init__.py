"""A level's tiles, its structure and its text."""
