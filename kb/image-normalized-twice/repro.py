import numpy as np
from transformers import ViTImageProcessor

image = np.full((8, 8, 3), 51, dtype=np.uint8)
image = (image / 255 - 0.5) / 0.5
pixel_values = ViTImageProcessor()(image, return_tensors="np").pixel_values


def check():
    assert np.allclose(pixel_values, -0.6)
