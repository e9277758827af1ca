"""The rules of the game and everything else that numba compiles. `core.mario.game` is the way in."""
