"""Arrays in, arrays out: counting, entropy, resampling, survival and clustering."""
