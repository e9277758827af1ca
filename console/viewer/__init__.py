"""The pygame windows: three scenes on one loop."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
