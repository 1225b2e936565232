"""Writes a coded test result as a line that `biomtdnn.text` reads as a lab row or a form's field."""

from biomtdnn.data.notes.markup import bar_row


def result_line(name: str, value: str, unit: str = "", normal_range: str = "", flag: str = "") -> str:
    if not (unit or normal_range or flag):
        return f"{name}: {value}" if name else value
    return bar_row([" ".join(cell.split()) for cell in (name, f"{value} {unit}", normal_range, flag) if cell])
