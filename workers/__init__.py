"""The two stages of a job, and the loops that run them."""
