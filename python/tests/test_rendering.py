import io

import numpy as np
import pytest
from PIL import Image

import agent_canvas as ac


def test_render_looks_from_the_eye(program, tmp_path):
    with ac.record(tmp_path / "run") as canvas:
        world = canvas.world("pair", up="z")
        world.points("balls", [[-1, 0, 0], [1, 0, 0]], [[255, 0, 0], [0, 255, 0]], size=30)
    (recording,) = (tmp_path / "run").glob("episode-*.mcap")

    def is_red_on_the_left(eye):
        pixels = np.asarray(Image.open(io.BytesIO(ac.render(recording, size=(320, 200), eye=eye, target=(0, 0, 0)))))
        assert pixels.shape == (200, 320, 3)
        red, green = (np.nonzero((pixels[..., one] > 200) & (pixels[..., 2] < 50))[1] for one in (0, 1))
        return red.mean() < green.mean()

    assert is_red_on_the_left((0, -5, 1)) and not is_red_on_the_left((0, 5, 1))
    with pytest.raises(ac.CanvasError, match=r"-gone\.ply"):
        ac.render("-gone.ply")
