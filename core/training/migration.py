"""A checkpoint of format 1 in today's layout. One in today's passes through unchanged."""

from typing import Any

State = dict[str, Any]


def upgraded_game(game: State) -> State:
    """An emulator was one clone of the very moment, and another game's checksum was of its grey frame."""
    game = {"view": {}} | game
    if "ale" in game:
        return game | {"marks": [[game["ale"], 0]] * 2, "taken": b"", "crc32": None}
    return {"screen": None} | game


def upgraded_loop(state: State) -> State:
    """Of the agent's stage or of random collection. Their play held the rewarded clips too."""
    if "counts" not in (play := state["play"]):
        return state
    steps, collecting, enough, largest = play["counts"]
    harvests = [{"steps": 0, "counts": {}} | harvest for harvest in play["harvests"]]
    collector = {"collecting": collecting, "enough": enough, "harvests": harvests}
    return state | {
        "play": play
        | {
            "steps": steps,
            "rewarded": 0,
            "largest_reward": largest,
            "games": list(map(upgraded_game, play["games"])),
        },
        "collector": collector,
        "learner": state.get("dqn"),
        "method": {"round": state.get("round"), "collector": collector},
        "method_rng": state["rng"],
        "values": 0,
        "spent": {},
        "on_top": {},
    }
