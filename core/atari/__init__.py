"""The Deceiver method on Atari games."""
