"""Small plants and files for the tests of readers."""

import zipfile
from xml.sax.saxutils import escape

from tests.support.replay import START_S
from tests.support.toy import toy_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.files.records import read_records

SIGNALS = 't = "T01"\nflow = { field = "flow", unit = "L/s" }'


def plant(source='timezone = "UTC"', signals=SIGNALS):
    return parse_plant(toy_plant(source=source, signals=signals))


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(plant, *paths, start_s=START_S):
    """Each row's seconds from the start, and its values or faults by field; and what was left out."""
    records = read_records(plant, paths)
    rows = [(row.time_s - start_s, {f: fault or value for f, _, value, fault in row.readings}) for row in records]
    return rows, records.left_out


_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def workbook(path, sheets, extent="A1"):
    """`sheets` has each sheet's rows by its name. A cell is text, a number, None, or a number and its style."""
    numbered = list(enumerate(sheets, 1))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        names = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in numbered)
        archive.writestr("xl/workbook.xml", f'<workbook {_MAIN} xmlns:r="{_LINKS}"><sheets>{names}</sheets></workbook>')
        archive.writestr("_rels/.rels", _links([("officeDocument", "xl/workbook.xml")]))
        links = [("worksheet", f"worksheets/sheet{n}.xml") for n, _ in numbered]
        archive.writestr("xl/_rels/workbook.xml.rels", _links(links))
        styles = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 22, 14, 21))
        archive.writestr("xl/styles.xml", f"<styleSheet {_MAIN}><cellXfs>{styles}</cellXfs></styleSheet>")
        for n, name in numbered:
            rows = "".join(
                f'<row r="{line}">{"".join(_cell(f"{chr(65 + at)}{line}", c) for at, c in enumerate(row))}</row>'
                for line, row in enumerate(sheets[name], 1)
            )
            text = f'<worksheet {_MAIN}><dimension ref="{extent}"/><sheetData>{rows}</sheetData></worksheet>'
            archive.writestr(f"xl/worksheets/sheet{n}.xml", text)
    return path


def _links(links):
    entries = (
        f'<Relationship Id="r{n}" Type="{_LINKS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(links, 1)
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def _cell(place, content):
    if isinstance(content, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(content)}</t></is></c>'
    number, style = content if isinstance(content, tuple) else (content, None)
    style = {None: 0, "datetime": 1, "date": 2, "time": 3}[style]
    return "" if content is None else f'<c r="{place}" s="{style}"><v>{number}</v></c>'
