"""The parts of the Latent features page."""
