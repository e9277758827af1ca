"""The level GAN: training it, and searching its latent space."""
