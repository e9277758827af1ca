"""Every key, once. The screens bind these, and the help screen and the command palette list them."""

from collections.abc import Sequence

from textual.binding import Binding


def _key(keys: str, action: str, name: str, about: str, *, show: bool = False, shown_as: str = "") -> Binding:
    return Binding(keys, action, name, show, shown_as or None, tooltip=about)


def _told(keys: str, about: str) -> Binding:
    """A key that a widget binds for itself."""
    return Binding(keys, "", tooltip=about)


CONTROL = [
    _key("n", "new", "New", "Start an Atari run", show=True),
    _key("N", "new_agent", "New Mario agent", "Train a Mario agent"),
    _key("s", "stop", "Stop", "Have the run save and stop", show=True),
    _key("r", "resume", "Resume", "Carry on a stopped or crashed run", show=True),
    _key("R", "resume_changed", "Resume with changes", "Carry it on with other settings"),
    _key("c", "clone", "Clone", "Start a run from this one's settings", show=True),
    _key("d,delete", "delete", "Delete", "Delete the run, after asking", show=True),
    _key("D", "delete_marked", "Delete marked", "Delete the marked runs, after asking"),
    _key("v", "view", "View", "Open its samples in a window", show=True),
    _key("w", "watch", "Watch", "Watch its agent play in a window"),
]
TABLE = [
    _told("↑ ↓", "Choose a run (also k j, page up and down)"),
    _key("slash", "filter", "Filter", "Filter, as in: pong seed=1 -finished", show=True, shown_as="/"),
    _key("o", "next_order", "Sort", "Sort by the next column, or click its title"),
    _key("O", "reverse_order", "Reverse", "Reverse the order"),
    _key("space", "mark", "Mark", "Mark the run"),
    _key("a", "mark_all", "Mark all", "Mark every run listed, or none"),
    _key("m", "compare", "Compare", "Compare the marked runs, or else this game's", show=True),
]
TABS = [
    _told("1-7", "Open a tab"),
    _key("right,l", "step_tab(1)", "Next tab", "Next tab", shown_as="→"),
    _key("left,h", "step_tab(-1)", "Previous tab", "Previous tab", shown_as="←"),
    _told("enter", "Give the tab, then a chart, the whole screen"),
    _told("tab", "Move between the table and the tab's parts"),
    _key("escape", "back", "Back", "Go back, or clear the filter", shown_as="esc"),
]
CURVES = [
    _key("plus,equals_sign", "smooth(1)", "Smooth more", "Smooth the curves more", shown_as="+"),
    _key("minus", "smooth(-1)", "Smooth less", "Smooth the curves less", shown_as="-"),
    _key("x", "switch_axis", "X axis", "Steps or time on the x axis"),
    _key("y", "switch_scale", "Y axis", "A linear or a logarithmic y axis"),
    _told("mouse", "Point at a chart to read its values"),
]
SAMPLES = [
    _key(
        "right_square_bracket",
        "pane('nudge', 0.01)",
        "Raise threshold",
        "Try a higher threshold",
        shown_as="]",
    ),
    _key(
        "left_square_bracket",
        "pane('nudge', -0.01)",
        "Lower threshold",
        "Try a lower threshold",
        shown_as="[",
    ),
    _key("right_curly_bracket", "pane('nudge', 0.1)", "Raise threshold more", "Higher by 0.1", shown_as="}"),
    _key("left_curly_bracket", "pane('nudge', -0.1)", "Lower threshold more", "Lower by 0.1", shown_as="{"),
    _key("0", "pane('reset_threshold')", "Own threshold", "Back to the run's own threshold"),
    _key("f", "pane('next_sign')", "Reward sign", "Samples of both signs, or of one"),
    _key("b", "pane('next_order')", "Order samples", "Order the samples by confidence"),
    _key("z", "pane('next_size')", "Sample size", "Larger or smaller samples"),
]
COMPARISON = [
    _told("↑ ↓", "Choose a metric"),
    _key("g", "switch_grouping", "Group seeds", "Seeds as mean and spread, or each on its own", show=True),
]
LEVELS = [
    _key("g", "generate", "Generate", "Generate a level as the fields ask", show=True),
    _key("e", "edit", "Edit", "Go to the fields", show=True),
    _key("p", "play", "Play", "Play the level in a window", show=True),
    _key("s", "solve", "Solve", "Have the solver look for a way through", show=True),
    _key("n", "train", "New GAN", "Train a level GAN", show=True),
    _key("N", "train_agent", "New Mario agent", "Train an agent on the level"),
    _key("right,l", "scroll(1)", "Scroll right", "Further along the level", shown_as="→"),
    _key("left,h", "scroll(-1)", "Scroll left", "Back along the level", shown_as="←"),
]
SWEEPS = [
    _key("r", "start", "Run", "See the sweep's cost, then start or continue it", show=True),
    _key("s", "stop", "Stop", "Have its runs save and stop", show=True),
    _key("n", "from_file", "From a file", "Start a sweep from a TOML file", show=True),
    _key("w", "report", "Report", "Write its report", show=True),
    _key("m", "compare", "Compare", "Overlay the curves of its runs", show=True),
    _key("d,delete", "forget", "Forget", "Delete its record but not its runs, after asking"),
    _told("1 2", "Its overview, or its runs (also ← →)"),
    _told("enter", "Go to its runs, then open one"),
    _told("tab", "Move into the overview, to scroll it"),
]
OPEN_SWEEPS = _key("S", "sweeps", "Sweeps", "Start, follow and report on sweeps", show=True)
OPEN_LEVELS = _key("L", "levels", "Levels", "Generate, preview and play Mario levels")
LEAVE = _key("escape", "leave", "Back", "Back to the runs", show=True, shown_as="esc")
EVERYWHERE = [
    _key("t", "app.switch_theme", "Light or dark", "Switch between the light and the dark theme"),
    _told("ctrl+p", "Find any command, run, sweep or theme"),
    _key("question_mark,f1", "app.help", "Help", "Show every key", show=True, shown_as="?"),
    _key("q", "app.quit", "Quit", "Quit. Runs carry on", show=True),
]

SECTIONS = {
    "Runs": CONTROL,
    "The table": TABLE,
    "Tabs": TABS,
    "Curves": CURVES,
    "Samples and quality": SAMPLES,
    "Comparison": COMPARISON,
    "Sweeps": [OPEN_SWEEPS, *SWEEPS],
    "Mario levels": [OPEN_LEVELS, *LEVELS],
    "Everywhere": EVERYWHERE,
}


def sections_for(bindings: Sequence[object]) -> dict[str, list[Binding]]:
    """Those whose keys a screen has come first."""

    def elsewhere(title: str) -> bool:
        return title == "Everywhere" or bound(SECTIONS[title])[-1] not in bindings

    return {title: SECTIONS[title] for title in sorted(SECTIONS, key=elsewhere)}


def bound(*sections: list[Binding]) -> list[Binding | tuple[str, str] | tuple[str, str, str]]:
    return [binding for section in sections for binding in section if binding.action]
