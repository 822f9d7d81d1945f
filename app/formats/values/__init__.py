"""Numbers, times and quality codes, as senders spell them."""
