"""Methods by name. Adding one takes its own folder or file, and a line here."""

from deceiver.core.imports import is_sample_file

# They are named and not imported, so that each run loads only its own.
METHODS = {
    "deceiver": "deceiver.method:Deceiver",
    "none": "",
    **dict.fromkeys(("rotation", "translation", "cutout", "flip", "shift"), "augment:Augmentation"),
    "oversample": "oversample:Oversample",
}


OF_A_FILE = "file:FileSamples"


def is_own(name: str) -> bool:
    return name not in METHODS and not is_sample_file(name)
