import numpy as np

import deceiver
from deceiver.agents.sprites.layout import sprite_parts
from deceiver.core.methods.clips.outputs import Outputs
from deceiver.core.methods.deceiver.denoising import fresh_samples

BRIEF = {
    **{"view": "sprites", "threads": 1, "device": "cpu", "eval.every_steps": 0, "agent.warmup_steps": 1300},
    **{"emulator.max_episode_steps": 300, "collect.budget_steps": 900, "predictor.held_out_steps": 40},
    **{"diffusion.shared_updates": 12, "diffusion.updates": 4, "agent.longest_hold": 40, "emulator.games": 1},
    **{"collect.clip_steps": 2, "collect.rounds": 2, "predictor.updates": 5, "synthetic.count": 32},
}


def boxing(method="deceiver", steps=1800):
    return deceiver.run("boxing", preset="smoke", method=method, steps=steps, settings=BRIEF)


def test_sprites_go_through_rounds_a_resume_fresh_samples_an_augmenter_and_a_file(stopping_at, tmp_path):
    unbroken = boxing()
    samples, outputs = unbroken.samples(), Outputs(unbroken.folder)
    assert (outputs.number, samples.clips.shape[1:]) == (2, (6, 101, 10))
    assert np.array_equal(sprite_parts(samples.clips).action[:, 4], samples.actions)
    # Sticky actions and a punch under way hide some actions, though frames record which was taken.
    held_out = outputs.held_out()
    assert (held_out.confirmed & (held_out.probabilities.argmax(axis=1) != held_out.actions)).any()

    unbroken_sha = unbroken.summary()["weights_sha256"]
    Outputs(unbroken.folder, 1).report_path.unlink()  # so that its generators are not shared
    stopping_at("diffusion shared", 10)
    assert (run := boxing()).folder.state().status != "finished"
    assert run.resume().summary()["weights_sha256"] == unbroken_sha
    assert list(fresh_samples(run.folder, count=4, seed=0))[-1].gallery.probabilities.shape[1] == 18

    augmenter = deceiver.Augmenter(preset="smoke", settings={"threads": 1}).fit(samples)
    assert augmenter.draw(3).next_states.shape == (3, 4, 101, 10)

    samples.save(path := tmp_path / "theirs.npz")
    assert np.array_equal(boxing(str(path), 1000).samples().clips, samples.clips)
