"""Run folders: writing them while a job runs, and reading them from anywhere."""
