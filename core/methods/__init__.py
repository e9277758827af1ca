"""What is in the learner's batches, and the kind of run that `deceiver run` makes of it."""
