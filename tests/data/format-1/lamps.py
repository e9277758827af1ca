"""The game of the stored run `own-stopped`."""

import gymnasium
import numpy as np


class Lamps(gymnasium.Env):
    """A red lamp moves along a row. Action 1 pays at the last place, and action 0 costs there."""

    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Box(0, 255, (6, 6, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row, self.place = self.np_random.integers(6), 0
        return self.picture(), {}

    def step(self, action):
        self.place += 1
        over = self.place == 5
        return self.picture(), (4 * action - 2) * over, over, False, {}

    def picture(self):
        picture = np.zeros((6, 6, 3), np.uint8)
        picture[self.row, self.place, 0] = 255
        return picture


gymnasium.register("Lamps-v0", Lamps)
