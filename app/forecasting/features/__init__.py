"""From past demand to the design matrix that the network reads."""
