"""Places: points written as text, impossible coordinates, and kilometres."""

import numpy as np
import pandas as pd

from homeworth.params.sections import Units

EARTH_RADIUS_KM = 6371.0
_KM_PER_UNIT = {"metres": 0.001, "feet": 0.0003048}
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
# Well-known text and GeoJSON put the longitude first. People, and maps on the web, put it last.
_EAST_FIRST = rf'(?i)(?:point ?z? ?\(|"coordinates": ?\[) ?({_NUMBER})[ ,]+({_NUMBER})'
_NORTH_FIRST = r"(?:^|[(\[@]) ?([-+]?\d+\.\d{3,})°? ?[,; ] ?([-+]?\d+\.\d{3,})°? ?[)\]]?$"


def read_points(cells: pd.Series) -> np.ndarray:
    """North and east, (n, 2), from `POINT (-72.7 41.6)` or `41.652, -72.776`; else NaN."""
    texts = cells.astype("str")
    east_first = texts.str.extract(_EAST_FIRST).to_numpy(float)[:, ::-1]
    north_first = texts.where(np.isnan(east_first[:, 0])).str.extract(_NORTH_FIRST).to_numpy(float)
    return np.where(np.isnan(east_first), north_first, east_first)


def possible_places(
    first: np.ndarray, second: np.ndarray, units: Units
) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates, with NaN in both where they are 0, 0, half given, or off the globe."""
    impossible = np.isnan(first + second) | ((first == 0) & (second == 0))
    if units == "degrees":
        impossible |= (np.abs(first) > 90) | (np.abs(second) > 360)
    return np.where(impossible, np.nan, first), np.where(impossible, np.nan, second)


def points_in_km(first: np.ndarray, second: np.ndarray, units: Units) -> np.ndarray:
    if units != "degrees":
        return np.column_stack([first, second, 0 * first]) * _KM_PER_UNIT[units]
    # Points on a sphere need no fitted projection, and work across the date line.
    latitude, longitude = np.radians(first), np.radians(second)
    ring = np.cos(latitude)
    directions = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
    return EARTH_RADIUS_KM * np.column_stack(directions)
