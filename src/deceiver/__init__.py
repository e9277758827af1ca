"""Train reinforcement-learning agents on generated experience."""
