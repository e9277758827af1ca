"""The loop that joins a game, a view, a method and a learner. It knows no algorithm."""
