"""The view that cuts each screen into sprites, with no knowledge of the game."""
