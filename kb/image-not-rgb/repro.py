from PIL import Image
from transformers import ViTImageProcessor

Image.new("L", (32, 32), 255).save("scan.png")
image = Image.open("scan.png")
pixels = ViTImageProcessor()(image, return_tensors="pt").pixel_values


def check():
    assert pixels.shape == (1, 3, 224, 224) and (pixels > 0.99).all(), "the white image did not stay white"
