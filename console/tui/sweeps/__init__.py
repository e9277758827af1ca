"""The sweeps screen, and the forms that start a sweep and write its report."""
