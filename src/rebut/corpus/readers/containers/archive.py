"""Takes the files out of a ZIP archive, in memory alone."""

import io
import re
import zipfile
import zlib

from rebut.corpus.readers import limits
from rebut.corpus.readers.reading import Reading, Settings, encrypted
from rebut.system.text import decode

_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\._|~\$|(?:\.DS_Store|Thumbs\.db|desktop\.ini)$)")
_ENCRYPTED, _UTF8 = 0x1, 0x800
# The extra field in which Info-ZIP repeats a name.
_UNICODE_PATH = re.compile(rb"up(.)\x00\x01.{4}", re.DOTALL)
# zipfile unpacks bzip2 and LZMA with no bound, whatever size a member declares.
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def read(data: bytes, settings: Settings) -> Reading:
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = {
        member: name
        for member in archive.infolist()
        if not (name := _name(member)).endswith("/") and not _LITTER.search(name)
    }
    if members and all(member.flag_bits & _ENCRYPTED for member in members):
        raise encrypted("ZIP file")
    limits.check_nest(len(members), sum(member.file_size for member in members))
    files, gaps = [], []
    for member, name in members.items():
        if member.flag_bits & _ENCRYPTED:
            gaps.append(f"not read: {name}, which is encrypted")
        elif member.external_attr >> 28 == 0xA:
            gaps.append(f"not read: {name}, which is a link")
        elif member.compress_type not in _BOUNDED:
            gaps.append(f"not read: {name}, which is packed by an unusual method (unpack it first)")
        elif member.file_size > limits.MAX_DOCUMENT:
            gaps.append(f"not read: {name}, which is over the limit of {limits.MAX_DOCUMENT // limits.MB} MB")
        else:
            try:
                with archive.open(member) as file:
                    files.append((name, file.read(member.file_size + 1)))
            except (zipfile.BadZipFile, zlib.error, EOFError):
                gaps.append(f"not read: {name}, which is damaged")
    return Reading((), tuple(gaps), attachments=tuple(files))


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not (member.flag_bits & _UTF8 or member.orig_filename.isascii()):
        if found := _UNICODE_PATH.search(member.extra):
            name = member.extra[found.end() : found.end() + found[1][0] - 5].decode(errors="replace")
        else:
            raw = member.orig_filename.encode("cp437")
            # Western Windows writes the DOS code page, whose accented letters stand alone among plain ones.
            name = decode(raw) if re.search(rb"[\x80-\xff]{3}|[\xc2-\xdf][\x80-\xbf]", raw) else name
    return name.replace("\\", "/")
