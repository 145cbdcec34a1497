"""An input that does not fit the layer that it is given to."""

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import numbers_in

rules = Rules("layer")
explain = rules.explain


@rules.on("mat1 and mat2 shapes cannot be multiplied ({rows#}x{given#} and {wanted#}x{out#})")
def linear_input(crash: Crash, rows: int, given: int, wanted: int, out: int) -> Finding | None:
    if 1 in (wanted, out) and max(wanted, out) > 100_000:
        return crash.says(
            "A packed 4-bit weight is used as an ordinary matrix",
            f"The weight is one flat row of {max(wanted, out)} values, so its layer has lost its quantization state.",
            "Load the model with its `quantization_config`, and do not copy, cast or reload its weights afterwards",
            general=True,
        )
    if not crash.through("linear.py:forward"):
        title = f"A matrix product's inner sizes differ: {given} and {wanted}"
        cause = f"The left side is {rows} by {given}, so the right side needs {given} rows, and it has {wanted}."
        return crash.says(title, cause, "Transpose one side, or correct the size that it was built with")
    hint = "The layer before it, or the flattened input, has another size than this layer was built for."
    if rows == wanted:
        hint = "The input's other dimension does fit, so it is probably transposed."
    elif given and wanted % given == 0 and rows % max(wanted // given, 1) == 0 and given in (28, 32, 224):
        hint = "The input is probably an image that was not flattened."
    return crash.says(
        f"A linear layer expects {wanted} input features, and gets {given}",
        f"It is `nn.Linear({wanted}, {out})`, and the last dimension of its input is {given}. {hint}",
        f"Build it with `in_features={given}`, or reshape the input so that its last dimension is {wanted}",
    )


@rules.on("weight of size [{weight}], expected input[{shape}] to have {wanted#} channels, but got {given#} channels")
def channels(crash: Crash, weight: str, shape: str, wanted: int, given: int) -> Finding:
    sizes = numbers_in(shape)
    if sizes[-1:] == [wanted]:
        cause, fix = "The channels are last, and torch wants them second.", "Move them with `permute` or `transpose`"
    elif {wanted, given} <= {1, 3, 4}:
        cause = "Grayscale images have 1 channel, RGB images 3 and RGBA images 4."
        fix = f"Convert the images to {wanted} channels, or build the layer with `in_channels={given}`"
    else:
        cause = "Dimension 1 is read as the channels."
        fix = f"Build the layer with `in_channels={given}`, or correct the input's shape"
    title = f"A convolution expects {wanted} channels, and its input has {given}"
    return crash.says(title, f"The input is {sizes} and the weight is {numbers_in(weight)}. {cause}", fix)


@rules.on("Expected more than 1 value per channel when training")
def batch_of_one(crash: Crash) -> Finding:
    return crash.says(
        "Batch normalization got a batch of one item",
        "It cannot compute a variance from one value. Usually this is the last batch of an epoch.",
        "Pass `drop_last=True` to the `DataLoader`, or call `model.eval()` if this is not training",
    )


@rules.on("Kernel size can't be greater than actual input size", "Output size is too small")
def input_too_small(crash: Crash) -> Finding:
    return crash.says(
        "The input has shrunk to less than a layer's kernel",
        "Each convolution, stride and pooling makes it smaller, and this input is too small for so many.",
        "Use larger inputs, add padding, or use fewer layers or smaller kernels",
    )


@rules.on("was expecting embedding dimension of {wanted#}, but got {given#}")
def attention_width(crash: Crash, wanted: int, given: int) -> Finding:
    return crash.says(
        f"The attention layer is built for {wanted} features, and its input's last dimension is {given}",
        "The input is laid out with the features elsewhere than last, or was never projected to the layer's width.",
        f"Transpose the input, put `nn.Linear({given}, {wanted})` before the layer, or use `embed_dim={given}`",
    )


@rules.on("embed_dim must be divisible by num_heads")
def attention_heads(crash: Crash) -> Finding:
    cause = "Each head takes an equal share of the width (`d_model`, `embed_dim` or the hidden size)."
    fix = "Choose a number of heads that divides it, and check the order of the positional arguments"
    return crash.says("The model's width is not a multiple of its number of heads", cause, fix)
