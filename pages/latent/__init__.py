"""The Latent features page: a short formula that separates two classes."""
