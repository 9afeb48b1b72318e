"""Films an episode with PyBullet's software renderer."""

from pathlib import Path
from typing import Any

import numpy as np

from icarus_ros.errors import Place, refuse
from icarus_ros.optional import needed_by
from icarus_ros.sim.simulator import Simulator

with needed_by("a video"):
    from matplotlib.font_manager import findfont
    from PIL import Image, ImageDraw, ImageFont

SIZE = (640, 400)
FRAMES_PER_SECOND = 10
MAX_FRAMES = 1200
FORMATS = (".gif", ".webp")
_LAST_FRAME_MILLISECONDS = 1500
_MAX_COVERAGE = 1
_NO_DITHER: Any = 0
"""Pillow's codes for ways to choose colours. Their names differ between its versions."""


class Film:
    """Frames of simulated time, with captions. A long episode is sped up to fit `MAX_FRAMES`."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in FORMATS:
            raise refuse(Place(str(path)), f"a video's name must end in {' or '.join(FORMATS)}")
        if path.exists() or not path.parent.is_dir():
            raise refuse(Place(str(path)), "a video needs a new name in a folder that exists")
        self._path = path
        self._font = ImageFont.truetype(findfont("DejaVu Sans"), 16)  # Pillow 9 brings no font.
        self._frames: list[Image.Image] = []
        self._interval = 1 / FRAMES_PER_SECOND
        self._last = -self._interval

    def shoot(self, simulator: Simulator, caption: str) -> None:
        """Take a frame, if one is due."""
        if abs(simulator.time - self._last) < self._interval - 1e-6:
            return
        self._last = simulator.time
        frame = photograph(simulator)
        text = f"{simulator.time:4.1f} s   {caption}"
        ImageDraw.Draw(frame).text((14, 10), text, "black", self._font)
        self._frames.append(frame)
        if len(self._frames) == MAX_FRAMES:
            self._frames = self._frames[::2]
            self._interval *= 2

    def save(self) -> None:
        # One palette for all frames keeps colours from flickering, and lets a GIF store only changes.
        frames = self._frames
        if self._path.suffix.lower() == ".gif":
            palette = frames[-1].quantize(128, _MAX_COVERAGE)
            frames = [frame.quantize(palette=palette, dither=_NO_DITHER) for frame in frames]
        durations = [1000 // FRAMES_PER_SECOND] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
        frames[0].save(
            self._path, save_all=True, append_images=frames[1:], duration=durations, loop=0
        )


def photograph(simulator: Simulator) -> Image.Image:
    """The table from the front. It is drawn at twice the size, to smooth its edges."""
    engine = simulator.engine
    width, height = (2 * side for side in SIZE)
    view = engine.computeViewMatrix((1.55, 0.40, 0.68), (0.36, 0.0, 0.22), (0, 0, 1))
    lens = engine.computeProjectionMatrixFOV(38, width / height, 0.1, 30)
    pixels = engine.getCameraImage(
        width, height, view, lens, lightDirection=(2, 1, 3), lightAmbientCoeff=0.65,
        lightDiffuseCoeff=0.4, lightSpecularCoeff=0, flags=engine.ER_NO_SEGMENTATION_MASK,
    )[2]  # fmt: skip
    rgba = np.asarray(pixels, dtype=np.uint8).reshape(height, width, 4)
    return Image.fromarray(rgba[..., :3]).reduce(2)
