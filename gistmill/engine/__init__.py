"""Our own inference engine for BART: int8, no padding, and a batch that refills as it runs."""
