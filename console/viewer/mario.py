"""Mario, played by an agent or by whoever sits at the window."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from pygame import Rect

from deceiver.console.viewer import mario_race, mario_stage
from deceiver.console.viewer.canvas import GOLD, ROSE, TEAL, TEXT, Canvas, Colour
from deceiver.console.viewer.playback import Playback
from deceiver.console.viewer.scene import Key, Scene, following
from deceiver.console.viewer.widgets import GAP, banner, cut, switch, switch_width
from deceiver.core.mario.attempt import Attempt
from deceiver.core.mario.game import Agent, Game
from deceiver.core.mario.levels.level import Cell, Level
from deceiver.core.mario.playlist import Playlist
from deceiver.core.mario.state import TICKS_PER_SECOND, Button, Status

PLAYER = "you"
CONTROLS = {
    Button.LEFT: ("left", "pad left", "stick left"),
    Button.RIGHT: ("right", "pad right", "stick right"),
    Button.DOWN: ("down", "pad down", "stick down"),
    Button.JUMP: ("z", "space", "up", "pad a"),
    Button.SPRINT: ("x", "left shift", "right shift", "pad x", "pad b"),
}
_ENDINGS = {Status.KILLED: "Caught", Status.FELL: "Fell", Status.OUT_OF_TIME: "Out of time"}


class MarioScene(Scene):
    name = "Mario"
    size = (984, 630)  # which doubles the art's pixels exactly

    def __init__(
        self,
        playlist: Playlist,
        agents: Mapping[str, Callable[[], Agent]],
        first: str,
        *,
        overlay: bool = False,
        ghosts: Sequence[str] = (),
    ) -> None:
        """`first` is one of `agents`, or `PLAYER`. The agents in `ghosts` race it."""
        super().__init__()
        self.playlist, self.agents, self.overlay = playlist, agents, overlay
        self.driver, self._ghost_names, self.shows_values = first, ghosts, True
        self.last_agent = first if first in agents else next(iter(agents))
        self.playback = Playback(TICKS_PER_SECOND, self.tick)
        self.waiting = False  # for the player's first button, so that nobody is handed a running jump
        self._tapped = 0  # buttons pressed since the last tick, which may be up again by the next
        self._halted = False  # at the end of a level, because the next could not be made
        self._load(0, playlist.level(0))

    def _load(self, place: int, level: Level) -> None:
        self.place, self.level, self.map = place, level, mario_stage.overview(level)
        self.restart()

    def restart(self, cell: Cell | None = None) -> None:
        self.attempt, self._halted = Attempt(Game(self.level, start=cell)), False
        self.ghosts = {
            name: Attempt(Game(self.level, start=cell), self.agents[name]()) for name in self._ghost_names
        }
        self.hand_to(self.driver)

    def hand_to(self, driver: str) -> None:
        """Once the game is over, the newcomer starts again, from the checkpoint if it was passed."""
        self.driver, self.waiting, self._tapped = driver, driver == PLAYER, 0
        if driver != PLAYER:
            self.last_agent = driver
        if self.attempt.game.over:
            self.restart(self.attempt.restart_cell)
        else:
            self.attempt.hand_to(None if driver == PLAYER else self.agents[driver]())

    def next_level(self) -> None:
        if not self.busy:
            place, self._halted = self.place + 1, True
            self.start(partial(self.playlist.level, place), partial(self._load, place), daemon=True)

    @property
    def _goes_on(self) -> bool:
        """After a finish there is the next level, and after the player's death another go."""
        if self.attempt.game.status == Status.FINISHED:
            return self.playlist.length != 1 and not self._halted
        return self.driver == PLAYER

    @property
    def period(self) -> float | None:
        if self.busy or self.waiting or (self.ended and not self._goes_on):
            return None
        return self.playback.period(resting=self.ended)

    @property
    def ended(self) -> bool:
        return self.shown.over

    @property
    def shown(self) -> Attempt:
        """Once an agent is out of a race, the view follows the leader of those who are still in it."""
        if not self.attempt.over or self.driver == PLAYER:
            return self.attempt
        going = (ghost for ghost in self.ghosts.values() if not ghost.over)
        return max(going, key=lambda ghost: ghost.game.progress, default=self.attempt)

    def tick(self) -> None:
        if not self.ended:
            for ghost in self.ghosts.values():
                ghost.step()
            held = sum(button for button, names in CONTROLS.items() if self.held.intersection(names))
            self.attempt.step(held | self._tapped)
            self._tapped, self.waiting = 0, False
        elif self._goes_on and self.attempt.game.status == Status.FINISHED:
            self.next_level()
        elif self._goes_on:
            self.restart(self.attempt.restart_cell)

    def _tap(self, button: Button) -> None:
        self._tapped, self.waiting = self._tapped | button, False

    def _toggle_overlay(self) -> None:
        self.overlay = not self.overlay

    def _toggle_values(self) -> None:
        self.shows_values = not self.shows_values

    def keys(self) -> list[Key]:
        plays = self.driver == PLAYER

        def control(caps: str, label: str, about: str, *buttons: Button) -> Key:
            taps = {name: partial(self._tap, button) for button in buttons for name in CONTROLS[button]}
            return Key(caps, label if plays else "", about, taps if plays else {})

        swap = partial(self.hand_to, self.last_agent if plays else PLAYER)
        other = partial(self.hand_to, following(list(self.agents), self.driver))
        keys = [
            Key(
                "Tab",
                "hand back" if plays else "take over",
                "Take control, or hand it back (gamepad: Y)",
                {"tab": swap, "pad y": swap},
            ),
            control("← →", "move", "Move (gamepad: the cross or the left stick)", Button.LEFT, Button.RIGHT),
            control("Z", "jump", "Jump, higher if held; also Space or Up (gamepad: A)", Button.JUMP),
            control("X", "sprint", "Sprint; also Shift (gamepad: X or B)", Button.SPRINT),
            control("↓", "", "Duck, when big", Button.DOWN),
            Key(
                "A", "" if plays else "agent", f"Watch another agent: {', '.join(self.agents)}", {"a": other}
            ),
            Key(
                "O",
                "overlay",
                "Show the agent's observation, and where it is about to go (gamepad: LB)",
                dict.fromkeys(("o", "pad lb"), self._toggle_overlay),
            ),
            Key("V", "", "Show or hide a trained agent's action values", {"v": self._toggle_values}),
            Key(
                "R",
                "restart",
                "Start the level again (gamepad: Back)",
                dict.fromkeys(("r", "pad back"), self.restart),
            ),
        ]
        if self.playlist.length != 1:
            keys.append(
                Key(
                    "N",
                    "next level",
                    "Go to the next level (gamepad: RB)",
                    dict.fromkeys(("n", "pad rb"), self.next_level),
                )
            )
        return [*keys, *self.playback.keys()]

    def heading(self) -> tuple[str, str]:
        length = self.playlist.length
        origin = "generated" if length is None else f"{self.place % length + 1:,} of {length:,}"
        return self.level.name, f"{origin} · {self.level.columns:,} columns"

    def draw_tools(self, canvas: Canvas, header: Rect) -> int:
        labels = {name: mario_race.short(name) for name in (*self.agents, PLAYER)}
        left = self.playback.draw(canvas, header) - GAP - switch_width(canvas, labels)
        switch(canvas, (left, header.centery), labels, self.driver, self.hand_to)
        return left

    def draw(self, canvas: Canvas, area: Rect) -> None:
        view, strip = cut(area, top=-52, gap=8)
        shown = self.shown
        view = mario_stage.draw(canvas, view, shown, overlay=self.overlay)
        mario_stage.draw_strip(canvas, strip, shown, self.map)
        if self.ghosts:
            ghosts = {f"{name} 2" if name == self.driver else name: g for name, g in self.ghosts.items()}
            mario_race.draw_race(canvas, view, shown, {self.driver: self.attempt} | ghosts)
        if self.shows_values and not shown.over and shown.moves and shown.moves[0].values:
            mario_race.draw_values(canvas, view, shown.moves[0])
        if words := self._announcement():
            banner(canvas, Rect(view.topleft, (view.width, view.height * 2 // 3)), *words)

    def _announcement(self) -> tuple[str, str, Colour] | None:
        game = self.attempt.game
        if self.busy:
            return "Making the next level…", "", TEXT
        if self.shown is not self.attempt:
            return None
        if game.status == Status.FINISHED:
            seconds = game.state.tick / TICKS_PER_SECOND
            return "Finished", f"in {seconds:.1f} s, with a score of {game.state.score:,}", TEAL
        if self.attempt.over:
            way_on = "" if self._goes_on else " R starts again, and Tab lets you try."
            return _ENDINGS.get(game.status, "Stuck"), f"{game.progress:.0%} of the way.{way_on}", ROSE
        if self.waiting:
            return "Your turn", "Arrows move, Z jumps and X sprints. The game waits for your first key.", GOLD
        return None
