"""The words and colours that the grid and the detail view both give to a sample."""

from deceiver.console.viewer.canvas import BLUE, GOLD, MUTED, ROSE, TEAL, Colour
from deceiver.core.methods.gallery import Gallery

REWARD_COLOURS = {1: GOLD, -1: BLUE, 0: MUTED}
ABOUT = {
    "real": (
        "Real clips",
        "Rewarded steps of real play, each with",
        "the action that was taken. No generator",
        "has seen those that are held out.",
    ),
    "synthetic": (
        "Samples from a file",
        "They came with their actions and",
        "rewards, so all of them are used.",
    ),
    "previews": (
        "Previews",
        "Each diffusion model draws the same",
        "noise again as it trains. The model that",
        "both signs share gives either reward.",
    ),
    "fresh": ("Emerging from noise", "The predictor labels these clips once", "the last step is done."),
}


def standing(gallery: Gallery, index: int, threshold: float) -> tuple[str, Colour]:
    if gallery.is_dropped(index):
        return "rejected", ROSE
    if gallery.confidence is not None:
        return ("kept", TEAL) if gallery.confidence[index] >= threshold else ("rejected", ROSE)
    if gallery.held_out is not None:
        return "held out" if gallery.held_out[index] else "for training", MUTED
    return "unlabelled" if gallery.actions is None else "used", MUTED
