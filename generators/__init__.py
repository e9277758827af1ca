"""What makes data. Nothing here knows a game, a folder or a screen."""
