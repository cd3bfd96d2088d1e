"""Reading a GeoPackage, shapefile, GeoJSON or DBF file, by pyogrio."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homeworth import limits
from homeworth.errors import HomeworthError, listed
from homeworth.params.sections import Spelling, Units
from homeworth.tables.sheet import Shapes
from homeworth.tables.text import find_column, unused_name

# How each kind begins. GDAL goes by a file's content, and some kinds that it knows can point to
# other files and hosts.
SIGNATURES = {
    ".gpkg": rb"SQLite format 3",
    ".shp": rb"\0\0\x27\x0a",
    ".geojson": rb'(\xef\xbb\xbf)?\s*\{\s*"(type|name|crs|features|bbox)"',
    ".dbf": rb"[\x02-\x05\x30-\x32\x83\x8b\xf5].[\0-\x0c][\0-\x1f]",
}
_SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".shp.xml")
_METRES_A_FOOT = 0.3048


def sidecars_of(path: Path) -> list[Path]:
    """The other files that a shapefile is made of."""
    if path.suffix.lower() != ".shp":
        return []
    names = {path.stem.lower() + ending for ending in _SIDECARS}
    return sorted(each for each in path.parent.iterdir() if each.name.lower() in names)


def read_layer(path: Path, spelling: Spelling) -> tuple[pd.DataFrame, Shapes | None]:
    """The attributes, and the middle of each shape's bounds as two more columns."""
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
    # The other kinds are always in UTF-8, and a .cpg file names a shapefile's encoding.
    is_open = kind in ("SHP", "DBF") and not path.with_suffix(".cpg").exists()
    encoding = spelling.encoding if is_open else None
    try:
        source = path.resolve()
        layer = _layer(pyogrio, path, spelling)
        limits.enforce(
            pyogrio.read_info(source, layer=layer)["features"], limits.ROWS, path.name, "rows"
        )
        about, ids, _, fields = pyogrio.raw.read(
            source, layer=layer, encoding=encoding, read_geometry=False, return_fids=True
        )
        frame = pd.DataFrame(dict(zip(about["fields"], fields, strict=True)), range(len(ids)))
        if not about["geometry_type"]:
            return frame, None
        shaped, bounds = pyogrio.read_bounds(source, layer=layer)
        middles = pd.DataFrame((bounds[:2] + bounds[2:]).T / 2, shaped).reindex(ids).to_numpy()
        units, factor = _units(pyogrio, about["crs"], middles)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        cause = str(error).split(";")[0].rstrip(".")
        raise HomeworthError(f"{path.name} could not be read: {cause}.") from error
    east, north = factor * middles.T
    place = (
        {"latitude": north, "longitude": east} if units == "degrees" else {"x": east, "y": north}
    )
    place = {unused_name(name, frame.columns): values for name, values in place.items()}
    return frame.assign(**place), Shapes(list(place), units)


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


def _units(pyogrio: Any, crs: str | None, middles: np.ndarray) -> tuple[Units, float]:
    """A reference system's units, and the factor that brings its coordinates to them."""
    # GeoJSON is said to be in degrees whatever it holds, and a shapefile may say nothing.
    fits_degrees = not (np.abs(middles) > 360).any()
    text = _well_known_text(pyogrio, crs) if crs else ""
    if not text.startswith("PROJ"):
        return "degrees" if fits_degrees else "metres", 1
    metres = float(re.findall(r'UNIT\["[^"]*",\s*([\d.]+)', text.split("VERTCS")[0])[-1])
    return ("feet", 1) if abs(metres / _METRES_A_FOOT - 1) < 1e-4 else ("metres", metres)


def _well_known_text(pyogrio: Any, crs: str) -> str:
    """pyogrio names a system by its code, but spells it out in a shapefile that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "empty.shp")
        pyogrio.raw.write(path, np.empty(0, dtype=object), [], [], geometry_type="Point", crs=crs)
        described = path.with_suffix(".prj")
        return described.read_text(encoding="utf-8") if described.exists() else ""
