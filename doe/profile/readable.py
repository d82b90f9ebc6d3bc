"""A symbol as the name that its source has, which is the same in every build."""

import re
from contextlib import suppress

LONGEST_NAME = 300
CLONE = re.compile(r"(?:\.(?:constprop|isra|part|cold|lto_priv|llvm|localalias|_omp_fn|omp_outlined|__uniq)\b[.\w]*)$")
"""What GCC and LLVM append to the copies and pieces that they make of a function."""
RUST_HASH = re.compile(r"(?:::h[0-9a-f]{16}|\[[0-9a-f]{8,16}\])")
RUST_ESCAPES = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}
"""From rustc-demangle's account of the legacy scheme."""
FORTRAN_MODULE = re.compile(r"__(\w+?)_MOD_(\w+)|([a-z]\w*?)_mp_(\w+)_")
FORTRAN_EXTERNAL = re.compile(r"([a-z][a-z0-9_]*[a-z0-9])_")
GO_RECEIVER = re.compile(r"\.\(\*(\w+)\)\.")
GO_TYPES = re.compile(r"\[(?:go\.shape|\.\.\.).*\]")
OPERATOR = re.compile(r"\boperator ?(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?|(?:new|delete)\b(?:\[\])?|(?<= )[\w:* &]+)")
HIDE, SHOW = str.maketrans("<>() ", "\1\2\3\4\5"), str.maketrans("\1\2\3\4\5", "<>() ")
"""An operator's own brackets enclose nothing."""
LAMBDA = re.compile(r"'lambda\d*'|\{lambda\([^{}]*\)#\d+\}")
"""As LLVM and as GNU write it."""
QUALIFIERS = re.compile(r"\[(?:abi:|clone )[^]]*\]|\(anonymous namespace\)::|(?<=\))(?: (?:const|volatile|&&?))+")


def readable(symbol: str) -> str:
    """The source's name for a mangled symbol."""
    import pycxxfilt  # Only the naming process has mangled symbols.

    name = CLONE.sub("", symbol.partition("@")[0] or symbol)
    if name.startswith(("_Z", "_R")):
        with suppress(ValueError):
            name = pycxxfilt.demangle(name) or name
    return simplified(name)


def simplified(name: str) -> str:
    """The source's name for a demangled symbol. Overloads, and the instances of a template, share one name."""
    name = CLONE.sub("", name).removeprefix("__GI_")
    name = GO_RECEIVER.sub(r".\1.", GO_TYPES.sub("", name))
    if RUST_HASH.search(name):
        name = _unescaped(RUST_HASH.sub("", name))
    if found := FORTRAN_MODULE.fullmatch(name):
        name = "::".join(filter(None, found.groups()))
    elif found := FORTRAN_EXTERNAL.fullmatch(name):
        name = found[1]
    elif name.startswith("<"):
        name = _rust_method(name)
    elif re.search("[(<]", name):
        name = _without_types(name)
    return name[:LONGEST_NAME]


def _unescaped(name: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if found[1].startswith("u") else RUST_ESCAPES[found[1]]

    name = re.sub(r"(?<!\w)_(?=\$)", "", name).replace("..", "::")
    return re.sub(rf"\$(u[0-9a-f]{{2,4}}|{'|'.join(RUST_ESCAPES)})\$", character, name)


def _rust_method(name: str) -> str:
    """`<Type<T> as Trait>::method` is `Type::method`."""
    owner = re.match(r"<(?:&(?:mut )?|dyn )?([\w:]*)", name)
    return f"{owner[1] if owner else ''}{_outside_brackets(name)}".strip(":") or name


def _without_types(name: str) -> str:
    """A C++ name without template arguments, parameters and the returned type."""
    hidden = OPERATOR.sub(lambda found: found[0].translate(HIDE), QUALIFIERS.sub("", name))
    words = _outside_brackets(LAMBDA.sub("{lambda}", hidden)).split()
    if not words:
        return name
    return words[-1].lstrip("*&").removesuffix("::").replace("::::", "::").translate(SHOW)


def _outside_brackets(text: str) -> str:
    kept, depth = [], 0
    for piece in re.split(r"(->|[<>()])", text):
        if piece in ("<", "("):
            depth += 1
        elif piece in (">", ")"):
            depth = max(depth - 1, 0)
        elif depth == 0:
            kept.append(piece)
    return "".join(kept)
