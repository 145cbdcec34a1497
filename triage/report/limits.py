"""How much the reader keeps. docs/reading.md states these figures."""

KIB = 1024
MIB = 1024 * KIB

LINE_CHARS = 100_000
MESSAGE_CHARS = 8_000
MESSAGE_LINES = 100
FRAMES = 300
CHAIN = 20
OTHERS = 20
CLUES = 8

HEAD_BYTES = 256 * KIB
TAIL_BYTES = 768 * KIB
EXCERPT_BYTES = 2 * MIB
"""The most that is kept from between the head and the tail of a long log."""
JOB_BYTES = 16 * MIB
"""The most that is kept from all the files of one job."""
NOTEBOOK_BYTES = 32 * MIB
DECOMPRESSED_BYTES = 4096 * MIB
ZIP_BYTES = 64 * MIB
ARCHIVE_BYTES = 512 * MIB
"""The most that an archive, or a bzip2 or xz file, may unpack to."""
STREAM_BYTES = 1024 * MIB
"""The most that is read from a pipe or a device, which may never end."""
FILES = 4096


def of_message(message: str) -> tuple[int, int]:
    """The most lines and characters. A checkpoint's keys say what is wrong only when all are seen together."""
    lists_keys = "in loading state_dict" in message[:200]
    return (1_000, 64_000) if lists_keys else (MESSAGE_LINES, MESSAGE_CHARS)
