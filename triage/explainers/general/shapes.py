"""Tensors whose shapes disagree: which dimensions, and what they probably are."""

import math

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import numbers_in
from triage.quoting import quoted

rules = Rules("shape")
explain = rules.explain

_PRINT = "Print the `.shape` of each tensor on this line, and"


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
        cause = "Dimension 1 is read as the channels." + " The batch dimension may be missing." * (sizes[:1] == [1])
        fix = f"Build the layer with `in_channels={given}`, or correct the input's shape"
    title = f"A convolution expects {wanted} channels, and its input has {given}"
    return crash.says(title, f"The input is {sizes} and the weight is {numbers_in(weight)}. {cause}", fix)


@rules.on("Expected input batch_size ({given#}) to match target batch_size ({wanted#})")
def loss_rows(crash: Crash, given: int, wanted: int) -> Finding:
    small, large = sorted((given, wanted))
    if small and large % small == 0:
        cause = f"""One side has {large // small} values for each of the other's, as when one has a value per token and
            the other a value per example, or the labels are one-hot."""
    else:
        cause = (
            "The labels were padded, cut or shifted to another length than the inputs, or a reshape mixed the batch."
        )
    fix = "Give the loss logits of `[N, classes]` and labels of `[N]`; a language model's labels have its inputs' shape"
    return crash.says(f"The loss gets {given} rows of logits and {wanted} labels", cause, fix)


@rules.on(
    "Target size (torch.Size([{target}])) must be the same as input size (torch.Size([{output}]))",
    "target size (torch.Size([{target}])) that is different to the input size (torch.Size([{output}]))",
)
def loss_shapes(crash: Crash, target: str, output: str) -> Finding:
    labels, logits = numbers_in(target), numbers_in(output)
    if math.prod(labels) == math.prod(logits):
        cause, fix = "They differ only by a dimension of size 1.", "Drop it with `.squeeze(-1)`, or use `.view_as`"
    elif labels == logits[:-1]:
        cause = (
            "The labels are class numbers, but this is the loss for yes-or-no labels. transformers picks it for floats."
        )
        fix = "Use cross-entropy with integer (`long`) labels, or one-hot encode them"
    else:
        cause, fix = "This loss compares them element by element.", "Give the model one output for each label"
    return crash.says(f"The loss gets outputs of shape {logits} and labels of shape {labels}", cause, fix)


@rules.on(
    "0D or 1D target tensor expected", "Expected target size [", "only batches of spatial targets", "multi-target not"
)
def loss_layout(crash: Crash) -> Finding:
    return crash.says(
        "The labels' shape does not fit cross-entropy",
        "It takes the classes in dimension 1 of the logits, and labels that are class numbers, without that dimension.",
        "Flatten to `logits.view(-1, classes)` and `labels.view(-1)`; for one-hot labels, take `argmax` first",
    )


@rules.on(
    "The size of tensor a ({left#}) must match the size of tensor b ({right#}) at non-singleton dimension {axis#}"
)
def elementwise(crash: Crash, left: int, right: int, axis: int) -> Finding | None:
    if not crash.site:
        return None
    if abs(left - right) == 1 and min(left, right) > 4:
        guess = "They are one apart, as when only one side is shifted, has a special token, or was rounded down."
    elif crash.through("loss.py:", "_loss") and not crash.own:
        guess = "The model's output and the target have different shapes."
    elif axis == 0:
        guess = "That is usually the batch: a smaller last batch, or a size that was fixed in advance."
    elif crash.through("attention", "rotary", "embed") or "mask" in crash.site.code or "pos" in crash.site.code:
        guess = "That is probably the sequence length: the inputs and their mask or positions differ in length."
    else:
        guess = "Shapes are matched from the last dimension backwards, and each pair must be equal or 1."
    return crash.says(
        f"Two tensors disagree in dimension {axis}: {left} against {right}",
        f"{quoted(crash.site.code or crash.site.function, 120)} combines them element by element. {guess}",
        f"{_PRINT} slice, pad or reshape one of them to match",
        general=True,
    )


@rules.on(
    "shape '[{shape}]' is invalid for input of size {size#}", "cannot reshape array of size {size#} into shape {shape}"
)
def reshape(crash: Crash, shape: str, size: int) -> Finding:
    sizes = numbers_in(shape)
    known = math.prod(item for item in sizes if item > 0)
    if -1 in sizes:
        cause = f"{size} is not a multiple of {known}, so no size fits the `-1`."
    else:
        ratio = (
            f", which is {size / known:g} times as many" if size % known == 0 or (size and known % size == 0) else ""
        )
        cause = f"That shape holds {known} values, and the tensor has {size}{ratio}."
    return crash.says(
        f"A tensor of {size} values cannot be reshaped to {sizes}",
        f"{cause} One of those sizes is assumed, such as the batch size, the length or the number of heads.",
        "Take the sizes from the tensor's own `.shape`, or correct the setting that they come from",
        general=True,
    )


@rules.on("stack expects each tensor to be equal size, but got [{first}] at entry 0 and [{other}] at entry")
def ragged(crash: Crash, first: str, other: str) -> Finding:
    one, two = numbers_in(first), numbers_in(other)
    if len(one) == 3 and one[1:] == two[1:] and {one[0], two[0]} <= {1, 3, 4}:
        cause, fix = "The images have different numbers of channels.", 'Open each with `.convert("RGB")`'
    else:
        cause = "Items can be stacked into a batch only if they all have one shape."
        fix = "Pad or truncate them to one length (resize images), in the dataset or in a `collate_fn`"
    return crash.says(f"The items have different shapes: {one} and {two}", cause, fix)


@rules.on(
    "expected sequence of length {} at dim",
    "inhomogeneous shape after",
    "each element in list of batch should be of equal size",
    "all input arrays must have the same shape",
    "Trying to resize storage that is not resizable",
)
def ragged_lists(crash: Crash) -> Finding:
    return crash.says(
        "Rows of different lengths are made into one tensor or array",
        "Every row must have the same length for that.",
        "Pad or truncate the rows to one length first, or keep them as a list",
    )


@rules.on("must match except in dimension {axis#}. Expected size {left#} but got size {right#} for tensor number")
def concatenation(crash: Crash, axis: int, left: int, right: int) -> Finding:
    return crash.says(
        f"The tensors joined along dimension {axis} differ in another dimension: {left} against {right}",
        "`torch.cat` needs every other dimension to be equal. Batches that were padded separately differ in length.",
        f"{_PRINT} pad or crop them to one size, or join along the dimension that differs",
    )


@rules.on("Dimension out of range (expected to be in range of [{low#}, {high#}], but got {axis#})")
def no_such_dimension(crash: Crash, low: int, high: int, axis: int) -> Finding:
    return crash.says(
        f"The tensor has {f'{-low} dimensions' if high else 'at most 1 dimension'}, and the code asks for {axis}",
        "The batch dimension may be missing. A bare `.squeeze()` removes it whenever a batch has one item.",
        "Add it with `.unsqueeze(0)`, name the dimension in `.squeeze(dim)`, or use `dim=-1`",
    )


@rules.on(
    "too many indices for ",
    "Tensors must have same number of dimensions",
    "input to conv{}but got input of size",
    "D input (got ",
    "number of dims don't match in permute",
    "number of dimensions in the tensor input does not match",
    "Expected input to be 2D or 3D",
)
def rank(crash: Crash) -> Finding:
    if "too many indices" in crash.message and "['" in crash.code.replace('"', "'"):
        return crash.says("A tensor is read as if it were a dict", "It has no keys.", "Use the tensor itself")
    return crash.says(
        "A tensor has another number of dimensions than the operation needs",
        "A batch or channel dimension is missing or extra, as after a `.squeeze()`, a mean or picking one item.",
        f"{_PRINT} add the dimension with `.unsqueeze` or remove it with `.squeeze`",
        general=True,
    )


@rules.on(
    "index {index#} is out of bounds for dimension {axis#} with size {size#}",
    "index {index#} is out of bounds for axis {axis#} with size {size#}",
)
def out_of_bounds(crash: Crash, index: int, axis: int, size: int) -> Finding | None:
    if not size:
        return None
    cause = (
        "Indices start at 0, so it is one past the end." if index == size else "It was computed for a larger tensor."
    )
    return crash.says(
        f"Dimension {axis} has {size} entries, and the code asks for index {index}",
        f"{cause} The loop's range, or the number of classes or tokens, does not match this tensor.",
        f"Take the range from the tensor's `.shape[{axis}]`, or build the tensor large enough",
        general=True,
    )


@rules.on(
    "The shape of the mask [{left}] at index{}indexed tensor [{right}]",
    "value tensor of shape [{left}] cannot be broadcast to indexing result of shape [{right}]",
    "could not be broadcast together with shapes ({left}) ({right})",
    "could not broadcast input array from shape ({left}) into shape ({right})",
    "Target sizes: [{right}].  Tensor sizes: [{left}]",
    "output with shape [{left}] doesn't match the broadcast shape [{right}]",
    "must have same first dimension, but have shapes ({left}) and ({right})",
    "Given normalized_shape=[{right}], expected{}but got input of size{left}",
    "input.size(-1) must be equal to input_size. Expected {right}, got {left}",
    "running_mean should contain {left} elements not {right}",
)
def mismatch(crash: Crash, left: str, right: str) -> Finding:
    one, two = numbers_in(left), numbers_in(right)
    differing = [f"{a} against {b}" for a, b in zip(reversed(one), reversed(two), strict=False) if a != b]
    swapped = " They hold the same sizes in another order, so one is transposed." * (sorted(one) == sorted(two))
    return crash.says(
        f"A shape of {one} is used where {two} is needed",
        f"From the last dimension, they differ: {differing[0] if differing else 'one has more of them'}.{swapped}",
        f"{_PRINT} build both from the same size, or slice one to match",
        general=True,
    )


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
