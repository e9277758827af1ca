"""The paper's method: diffusion models invent rewarded clips, and a predictor labels them."""
