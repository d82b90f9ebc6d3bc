"""A file's text."""

from pathlib import Path

from doe.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    content = path.read_bytes()
    if content.isascii() and b"\0" not in content:  # As most tables are, and then there is nothing to detect.
        return content.decode("ascii")
    from charset_normalizer import from_bytes

    # A table is not prose, so the first encoding that fits is right, however odd the text looks.
    found = from_bytes(content, steps=1, threshold=99, cp_isolation=ENCODINGS, preemptive_behaviour=False)
    if (best := found.best()) is None or "\0" in (text := str(best)):
        raise InputError(f"{path} is not text. Save it as CSV in UTF-8, or as .xlsx.")
    return text
