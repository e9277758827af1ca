"""What is played: Atari, Gymnasium's environments and Mario. A game steps, saves and restores."""
