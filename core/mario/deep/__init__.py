"""The deep agent: a DQN that learns from hundreds of games at once, and the study of what it learns from."""
