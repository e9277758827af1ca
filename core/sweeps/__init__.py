"""Grids of runs, carried out on this machine or through Slurm."""
