"""The Mario paper's learners, and the runs that train them."""
