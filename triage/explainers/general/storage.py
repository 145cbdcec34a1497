"""The system refuses to read or write: space, permissions, limits and encodings."""

import re
import shlex
from pathlib import PurePosixPath

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("storage")
explain = rules.explain


@rules.on("Disk quota exceeded", "No space left on device", "Not enough disk space", anywhere=True)
def disk_full(crash: Crash) -> Finding:
    is_quota = "quota" in crash.message
    path = re.search(r"(?:exceeded|device): '([^'\n]{1,500})'", crash.message)
    cached = crash.through("datasets/arrow_", "datasets/builder.py", "huggingface_hub/file_download.py")
    written = "the Hugging Face cache" if cached else quoted(path[1]) if path else "a file"
    return crash.says(
        "Your disk quota is used up" if is_quota else "The disk is full",
        f"""The job was writing {written}.
        {"A quota limits your own bytes and files, however much the disk has left." * is_quota}
        {"That cache is in your home folder unless `HF_HOME` says otherwise." * bool(cached)}""",
        Fix("Move the cache to a disk with room", steps="export HF_HOME=/path/with/room") if cached else None,
        Fix("Free disk space, such as old checkpoints, or write elsewhere", steps="quota -s" if is_quota else "df -h"),
    )


@rules.on("Permission denied: '{path}'", "Read-only file system: '{path}'", "Access is denied: '{path}'", anywhere=True)
def no_permission(crash: Crash, path: str) -> Finding:
    if re.fullmatch(r"/[^/]+", path):
        return crash.says(
            f"The job has no permission to create {quoted(path)}, at the top of the file system",
            "The path is from another machine, or has a leading `/` by mistake, as when a variable before it is empty.",
            "Use a folder that you can write to",
        )
    return crash.says(
        f"This user has no permission for {quoted(path)}",
        "It belongs to another user, such as root in a container, or its disk is read-only.",
        Fix(
            "Use a folder that you can write to"
            + ", through `HF_HOME`" * ("huggingface" in path)
            + ", or ask its owner",
            steps=shlex.join(["ls", "-ld", "--", path, str(PurePosixPath(path).parent)]),
        ),
    )


@rules.on("File {path} cannot be opened", types="RuntimeError")
def cannot_write(crash: Crash, path: str) -> Finding:
    folder = shlex.quote(str(PurePosixPath(path).parent))
    return crash.says(
        f"`torch.save` cannot create {quoted(path)}",
        "Its folder exists, so you lack write permission there, the quota is full, or that name is itself a folder.",
        Fix("Check the folder, or save to one that is writable", steps=f"ls -ld -- {folder}\ndf -h -- {folder}"),
    )


@rules.on("File name too long")
def long_name(crash: Crash) -> Finding:
    cause = "A name may have 255 bytes. Usually an object or a text was formatted into it, in place of its name."
    return crash.says("The file's name is too long", cause, "Print the path, and correct the part that builds it")


@rules.on("Too many open files", "received 0 items of ancdata")
def open_files(crash: Crash) -> Finding:
    return crash.says(
        "The process reached its limit of open files",
        "Files are opened and not closed, or tensors from `DataLoader` workers are kept: each one holds a descriptor.",
        Fix("Raise the limit, and close what you open or use fewer workers", steps='ulimit -n "$(ulimit -Hn)"'),
    )


@rules.on("Stale file handle", "[Errno 5] Input/output error", "Transport endpoint is not connected")
def file_system(crash: Crash) -> Finding:
    if crash.code.startswith("print(") or crash.through("tqdm/"):
        title, cause = "The job's terminal went away", "Printing failed, as it does after an SSH connection closes."
        return crash.says(title, cause, "Start the job inside `tmux`, or redirect its output to a file")
    return crash.says(
        "The file system failed under the job",
        "A network disk dropped out, or the file was replaced from another machine. The code is not at fault.",
        "Run it again, with the data on a local disk if this repeats",
    )


@rules.on("'{codec}' codec can't {action}code ")
def encoding(crash: Crash, codec: str, action: str) -> Finding:
    if codec != "utf-8":
        return crash.says(
            f"Text is {'read' if action == 'de' else 'written'} as {quoted(codec)}, and not as UTF-8",
            "Python uses the system's encoding unless it is told another, and this text has characters outside it.",
            edits.with_keyword(crash, 'Pass `encoding="utf-8"` to `open`', "open", "encoding", '"utf-8"'),
            Fix("Make UTF-8 the default", steps="export PYTHONUTF8=1"),
        )
    if action == "en":
        cause = "It holds half of a surrogate pair, as when an emoji's escape was cut in two."
        return crash.says("The text has a character that UTF-8 cannot store", cause, 'Pass `errors="replace"`')
    if crash.own and ".decode(" in crash.code:
        return crash.says(
            "These bytes are not whole UTF-8 text",
            "One character can take several bytes, and a single byte, token or chunk may hold only part of it.",
            'Join the bytes before decoding them, or pass `errors="replace"`',
        )
    return crash.says(
        "The file is not UTF-8 text",
        "It is binary or compressed, or was saved in another encoding, such as Latin-1, GBK or UTF-16.",
        "Check it with `file`, then use the reader for that format or pass its `encoding=`",
        general=True,
    )


@rules.on("cannot identify image file {path}", "image file is truncated")
def broken_image(crash: Crash, path: str = "") -> Finding:
    return crash.says(
        f"{quoted(path.strip(chr(39))) if path[:1] == chr(39) else 'One of the files'} is not a readable image",
        "It is damaged, was cut short in a download, or is another kind of file among the images.",
        "Remove or download it again, or skip files that fail to open",
    )


@rules.on("cannot find video stream with wanted index", "moov atom not found")
def broken_video(crash: Crash) -> Finding:
    return crash.says(
        "One of the files is not a readable video",
        "It is damaged, was cut short, holds only sound, or has a codec that this decoder lacks, as decord does AV1.",
        "Find it with `ffprobe`, then download it again, convert it to H.264, or skip files that fail to open",
    )


@rules.on(
    "Unable to allocate {size} for an array",
    "DefaultCPUAllocator{}tried to allocate {size}. ",
    "Cannot allocate memory",
)
def host_memory(crash: Crash, size: str = "") -> Finding:
    return crash.says(
        "The machine ran out of RAM" + (f" asking for {quoted(size, 40)}" if size else ""),
        "This is host memory, and not the GPU's.",
        "Process the data in smaller pieces or with fewer workers, or ask for more memory",
    )


@rules.on(types="MemoryError")
def out_of_ram(crash: Crash) -> Finding | None:
    return None if crash.message.strip() else host_memory(crash)
