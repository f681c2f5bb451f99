"""An encoding that the user named, which is obeyed."""

import codecs

from ceda_core.errors import CedaError

ASSUMED = "The text was read as {}. If letters look wrong, choose another encoding."


def codec_name(encoding: str) -> str:
    """Python's own name for an encoding of text."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise CedaError(f"“{encoding}” is not an encoding. Try utf-8 or cp1250.") from None
    return codecs.lookup(encoding).name


def iconv_name(encoding: str) -> str:
    """The name under which the reader of SPSS, Stata and SAS files knows an encoding."""
    name = codec_name(encoding).upper().replace("_", "-")
    other = {"MAC-ROMAN": "MACINTOSH", "SHIFT-JIS": "SHIFT_JIS", "UTF-8-SIG": "UTF-8"}
    return other.get(name, name.replace("ISO8859", "ISO-8859"))


def decoded(data: bytes, encoding: str) -> str:
    """The text in that encoding, or an error with the first line that is not in it."""
    try:
        return data.decode(codec_name(encoding)).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise CedaError(
            f"line {line:,} is not text in the encoding {encoding}. Choose another encoding."
        ) from None
