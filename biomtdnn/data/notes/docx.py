"""Reads the body of a Word document, with its tracked changes accepted."""

import io
import zipfile
from dataclasses import replace
from xml.sax import ContentHandler

import mammoth
from defusedxml import DefusedXmlException, sax

from biomtdnn.data.notes.html import read_html
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.errors import BiomtdnnError

MAX_XML_BYTES = 20_000_000  # unpacked; the parser needs many times as much memory


def read_docx(data: bytes) -> FoundNote:
    try:
        converted = mammoth.convert_to_html(
            _checked_copy(data),
            convert_image=lambda image: [],
            external_file_access=False,
            include_embedded_style_map=False,
        )
    except BiomtdnnError:
        raise
    except DefusedXmlException:
        raise BiomtdnnError("it declares XML entities, which are never resolved.", "Save it again.") from None
    except Exception:  # the errors of zipfile and mammoth share no base class, and they can quote the text
        raise BiomtdnnError(
            "it is not a Word document, or it is damaged.", "Save it again as .docx."
        ) from None
    found = read_html(f'<div style="white-space: pre">{converted.value}</div>')  # tabs part its columns
    if any("w:altChunk" in message.message for message in converted.messages):
        remark = "A document that is embedded in it is not read. Open it in Word and save it again."
        return replace(found, remarks=(*found.remarks, remark))
    return found


def _checked_copy(data: bytes) -> io.BytesIO:
    """Copy the XML parts alone, once each is known to be of a sane size and to declare no entity."""
    copy, left = io.BytesIO(), MAX_XML_BYTES
    with zipfile.ZipFile(io.BytesIO(data)) as packed, zipfile.ZipFile(copy, "w") as unpacked:
        for part in packed.infolist():
            if not part.filename.lower().endswith((".xml", ".rels")) or not part.file_size:
                continue
            is_bounded = part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if (left := left - part.file_size) < 0 or not is_bounded:
                raise BiomtdnnError(f"it may unpack to more than the limit of {MAX_XML_BYTES:,} bytes.")
            with packed.open(part) as stream:
                content = stream.read(part.file_size)  # a bare read() would unpack past a false size
            sax.parseString(content, ContentHandler(), forbid_dtd=True)
            unpacked.writestr(part.filename, content)
    return copy
