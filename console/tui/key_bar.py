"""The bottom line: the keys that work now."""

from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.text import hint, justified, line
from deceiver.console.tui.theme import Palette

_SPARE = ("view", "delete", "compare")  # left out in this order while the line is too long


class KeyBar(Drawing):
    """Textual's `Footer` mounts a widget for each key at every change of focus, which can be felt."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.redraw())

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        shown = {
            active.binding.action: active.binding for active in reversed(self.screen.active_bindings.values())
        }
        hints = {
            action: hint(
                binding.key_display or binding.key,
                binding.description,
                f"app.simulate_key({binding.key!r})",
                palette,
                gap=2 if width < 100 else 3,
            )
            for action, binding in reversed(shown.items())
            if binding.show
        }
        for action in _SPARE:
            if sum(len(text) for spans in hints.values() for text, _ in spans) > width + 1:
                hints.pop(action, None)
        keys = line((" ", palette.text), *(span for spans in hints.values() for span in spans))
        return [
            justified(keys, line(*hint("ctrl+p", "Commands", "app.command_palette", palette, gap=1)), width)
        ]
