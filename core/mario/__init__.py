"""The Mario engine, its levels, the solver and level generation."""
