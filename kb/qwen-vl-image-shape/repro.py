from PIL import Image
from transformers import Qwen2VLImageProcessor

processor = Qwen2VLImageProcessor()
image = Image.new("RGB", (900, 4), "white")
inputs = processor(images=[image], return_tensors="pt")


def check():
    assert len(inputs["pixel_values"]) == inputs["image_grid_thw"].prod() > 0, "the patches do not fill the grid"
    assert inputs["pixel_values"].max() > 1, "the picture was lost"
