"""Grids of runs, carried out on this machine or through Slurm."""

RUNS_PER_GPU = 2  # of a local sweep, unless it is told otherwise
SLURM_MINUTES = 240  # a job's time limit, likewise
MOST_RUNS = 10_000  # in a sweep, and so at once
MOST_MINUTES = 525_600  # a year
