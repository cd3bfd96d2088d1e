"""Reading a GeoPackage, shapefile, GeoJSON or DBF file, by pyogrio."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from homeworth import limits
from homeworth.errors import HomeworthError, listed
from homeworth.params.sections import Spelling
from homeworth.tables.delimited import decoded
from homeworth.tables.shapes import Shapes
from homeworth.tables.text import find_column

# How each kind begins. GDAL goes by a file's content, and some kinds that it knows can point to
# other files and hosts.
SIGNATURES = {
    ".gpkg": rb"SQLite format 3",
    ".shp": rb"\0\0\x27\x0a",
    ".geojson": rb'(\xef\xbb\xbf)?\s*\{\s*"(type|name|crs|features|bbox)"',
    ".dbf": rb"[\x02-\x05\x30-\x32\x83\x8b\xf5].[\0-\x0c][\0-\x1f]",
}
_SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".shp.xml")
# A DBF file's byte for its code page: none, and the one that programs write by default.
_UNDECLARED = (0, 0x57)


def sidecars_of(path: Path) -> list[Path]:
    """The other files that a shapefile is made of."""
    if path.suffix.lower() != ".shp":
        return []
    names = {path.stem.lower() + ending for ending in _SIDECARS}
    return sorted(each for each in path.parent.iterdir() if each.name.lower() in names)


def read_layer(path: Path, spelling: Spelling) -> tuple[pd.DataFrame, Shapes | None]:
    """The attributes, and the middle of each shape's bounds."""
    kind = path.suffix[1:].upper()
    with path.open("rb") as stream:
        if not re.match(SIGNATURES[path.suffix.lower()], stream.read(200), re.DOTALL):
            raise HomeworthError(f"{path.name} is no {kind} file, though its name says so.")
    try:
        import pyogrio
    except ImportError:
        raise HomeworthError(
            f"{path.name} is a {kind} file. To read it, install the extra homeworth[gis]."
        ) from None
    try:
        source = path.resolve()
        layer = _layer(pyogrio, path, spelling)
        info = pyogrio.read_info(source, layer=layer)
        limits.enforce(info["features"], limits.ROWS, path.name, "rows")
        about, ids, _, fields = pyogrio.raw.read(
            source,
            layer=layer,
            encoding=_encoding(path, spelling),
            read_geometry=False,
            return_fids=True,
        )
        frame = pd.DataFrame(dict(zip(about["fields"], fields, strict=True)), range(len(ids)))
        # GDAL keeps a primary key apart. Its own, fid, as a rule only counts the rows.
        key = info["fid_column"]
        if key and key not in frame and (key != "fid" or ids.max(initial=0) > 2 * len(ids)):
            frame.insert(0, key, ids)
        if not about["geometry_type"]:
            return frame, None
        shaped, bounds = pyogrio.read_bounds(source, layer=layer)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        cause = str(error).split(";")[0].rstrip(".")
        raise HomeworthError(f"{path.name} could not be read: {cause}.") from error
    middles = pd.DataFrame((bounds[:2] + bounds[2:]).T / 2, shaped).reindex(ids).to_numpy()
    return frame, Shapes.of(middles, about["crs"])


def _encoding(path: Path, spelling: Spelling) -> str | None:
    """The other kinds are always in UTF-8, and a .cpg file names a shapefile's encoding."""
    files = {each.suffix.lower(): each for each in (path, *sidecars_of(path))}
    if ".dbf" not in files or ".cpg" in files or path.with_suffix(".cpg").exists():
        return None
    content = files[".dbf"].read_bytes()
    records, code_page = content[int.from_bytes(content[8:10], "little") :], content[29]
    if records.isascii() or (code_page not in _UNDECLARED and not spelling.encoding):
        return None
    return decoded(path.name, re.sub(rb"[ \0\x1a]{2,}", b"\n", records), spelling.encoding)[1]


def _layer(pyogrio: Any, path: Path, spelling: Spelling) -> str:
    layers = pyogrio.list_layers(path.resolve())
    if spelling.sheet and len(layers) > 1:
        return find_column(spelling.sheet, layers[:, 0], "The layer", path.name)
    # A program may keep its styles in a table beside the shapes.
    names = [name for name, geometry in layers if geometry] or list(layers[:, 0])
    if len(names) != 1:
        raise HomeworthError(
            f"{path.name} must hold one layer of shapes, but holds {listed(names) or 'none'}. "
            "Export the one that you need."
        )
    return names[0]
