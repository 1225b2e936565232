"""Writes small invented exports, by hand from each format's standard."""

import base64
import io
import json
import zipfile

from biomtdnn import read_notes

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def read(folder, name, content):
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_notes(folder / name)


def text_of(folder, name, content):
    [note] = read(folder, name, content)
    return note.text


def encoded(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def reference(own, text="No fever.", kind="text/plain", **fields):
    attachment = {"contentType": kind, "data": encoded(text)}
    usual = {"resourceType": "DocumentReference", "id": own, "status": "current"}
    return usual | {"subject": {"reference": "Patient/p1"}, "content": [{"attachment": attachment}]} | fields


def ndjson(*resources):
    return "".join(json.dumps(one) + "\n" for one in resources)


def segment(name, **fields):
    """segment("TXA", f12="d1") has "d1" in its twelfth field."""
    return "|".join([name, *(fields.get(f"f{number}", "") for number in range(1, 26))]).rstrip("|")


def message(kind, *segments, sent="202403041200", patient="p1", charset=""):
    header = f"MSH|^~\\&|||||{sent}||{kind}|m{sent}|P|2.5||||||{charset}"
    return "\r".join([header, f"PID|1||{patient}", *segments]) + "\r"


def mdm(event, own, *lines, parent="", **options):
    results = [f"OBX|1|TX|||{line}||||||F" for line in lines]
    document = segment("TXA", f2="PR", f4="20240304", f12=own, f13=parent)
    return message(f"MDM^{event}", document, *results, **options)


def cda(body, header=""):
    return f"""<?xml version="1.0"?><ClinicalDocument xmlns="urn:hl7-org:v3">
    <id root="1.2" extension="d1"/><title>Progress note</title><effectiveTime value="202403040930-0500"/>
    <recordTarget><patientRole><id root="2.16.840.1.113883.4.1" extension="000-00-0000"/>
    <id root="1.3" extension="p1"/></patientRole></recordTarget>{header}
    <component>{body}</component></ClinicalDocument>"""


def zipped(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def docx(body, doctype=""):
    document = f'{doctype}<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
    return zipped({"word/document.xml": document})
