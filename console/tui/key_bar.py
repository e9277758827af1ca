"""The bottom line: the keys that work now."""

from textual.strip import Strip

from deceiver.console.tui.drawing import Drawing
from deceiver.console.tui.text import hint, justified, line
from deceiver.console.tui.theme import Palette


class KeyBar(Drawing):
    """Textual's `Footer` mounts a widget for each key at every change of focus, which can be felt."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.redraw())

    def draw(self, palette: Palette, width: int) -> list[Strip]:
        shown = {
            active.binding.action: active.binding for active in reversed(self.screen.active_bindings.values())
        }
        spans = [
            span
            for binding in reversed(shown.values())
            if binding.show
            for span in hint(
                binding.key_display or binding.key,
                binding.description,
                f"app.simulate_key({binding.key!r})",
                palette,
                gap=2 if width < 100 else 3,
            )
        ]
        commands = line(*hint("ctrl+p", "Commands", "app.command_palette", palette, gap=1))
        return [justified(line((" ", palette.text), *spans), commands, width)]
