"""The places of a GIS file's shapes, and their reference system."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from homeworth.errors import HomeworthError
from homeworth.params.sections import Units

DEGREES = "EPSG:4326"
_METRES_A_FOOT = 0.3048
# Surveyors' grids are true to a thousandth. Web Mercator is off by half at London.
_MAX_DISTORTION = 0.01


@dataclass(frozen=True)
class Shapes:
    # Each shape's middle, east and then north, (n, 2).
    middles: np.ndarray
    # None where the file does not say.
    system: str | None
    # The two columns that they were written into.
    columns: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, middles: np.ndarray, system: str | None) -> Self:
        # GeoJSON is said to be in degrees whatever it holds.
        is_false = system and _crs(system).is_geographic and (np.abs(middles) > 360).any()
        return cls(middles, None if is_false else system)

    @property
    def units(self) -> Units:
        if not (self.system and _crs(self.system).is_projected):
            return "metres" if (np.abs(self.middles) > 360).any() else "degrees"
        return "feet" if abs(self._metres / _METRES_A_FOOT - 1) < 1e-4 else "metres"

    @property
    def is_true_to_scale(self) -> bool:
        if self.units == "degrees" or not self.system or np.isnan(self.middles).all():
            return True
        scales = (
            _pyproj()
            .Proj(self.system)
            .get_factors(*np.nanmedian(self.brought_to(DEGREES).middles, axis=0))
        )
        return not abs(scales.areal_scale**0.5 - 1) > _MAX_DISTORTION

    def brought_to(self, system: str) -> "Shapes":
        """A file that names no system is taken to be in this one already."""
        if self.system in (system, None):
            return self
        change = _pyproj().Transformer.from_crs(_crs(self.system), _crs(system), always_xy=True)
        middles = np.column_stack(change.transform(*self.middles.T))
        return replace(self, middles=np.where(np.isinf(middles), np.nan, middles), system=system)

    def place(self) -> dict[str, np.ndarray]:
        """The two columns, in `units`."""
        east, north = self.middles.T
        if self.units == "degrees":
            return {"latitude": north, "longitude": east}
        factor = self._metres if self.system and self.units == "metres" else 1
        return {"x": factor * east, "y": factor * north}

    @property
    def _metres(self) -> float:
        return float(_crs(self.system).axis_info[0].unit_conversion_factor)


def _crs(system: str | None) -> Any:
    try:
        return _pyproj().CRS(system)
    except _pyproj().exceptions.CRSError:
        raise HomeworthError(
            f'"{system}" is no known reference system, such as {DEGREES}.'
        ) from None


def _pyproj() -> Any:
    try:
        import pyproj
    except ImportError:
        raise HomeworthError("To read shapes, install the extra homeworth[gis] anew.") from None
    return pyproj
