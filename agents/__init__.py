"""What learns. Nothing here knows a game, a folder or a screen."""
