"""How a game's screens become the frames that an agent's states are stacked from."""
