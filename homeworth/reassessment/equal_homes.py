"""Equal homes in one terrace or building get equal values, as their owners will expect."""

import numpy as np
import pandas as pd

from homeworth.reassessment.county import County

# Equal homes are of one terrace if no further apart than this, in kilometres on the map.
NEXT_DOOR_KM = 0.05
# Without a map, if no more than so many other parcels lie between them in the order of the ids.
NEXT_DOOR_PLACES = 60
# A category with a value for so large a share of the parcels names them, and describes nothing.
NAMING_SHARE = 0.2


def equalised(county: County, values: np.ndarray) -> np.ndarray:
    """The geometric mean within each set of homes that agree in every column and lie together."""
    schema, homes = county.model.sales.columns, county.typed.homes
    names = [
        each.name
        for each in schema.features
        if each.kind != "category" or homes[each.name].nunique() < NAMING_SHARE * len(homes)
    ]
    kinds = pd.util.hash_pandas_object(homes[[*names, *schema.text]], index=False) if names else 0
    table = pd.DataFrame({"kind": kinds, "log": np.log(values)})
    table = table[np.isfinite(table["log"])]
    table = table[table.duplicated("kind", keep=False)]
    if not (names and len(table)):
        return values
    if schema.coordinates:
        points, reach = county.points[table.index] / NEXT_DOOR_KM, 1
    else:
        ranks = county.parcels.ids.joined.rank(method="first").to_numpy(float, na_value=np.nan)
        points, reach = ranks[table.index, None], NEXT_DOOR_PLACES
    is_placed = np.isfinite(points[:, 0])
    table, points = table[is_placed], points[is_placed]
    groups = _linked(pd.factorize(table["kind"])[0], points, reach)
    found = values.copy()
    found[table.index] = np.exp(table["log"].groupby(groups).transform("mean"))
    return found


def _linked(kinds: np.ndarray, points: np.ndarray, reach: float) -> np.ndarray:
    """Numbers for the chains of points of one kind, each within `reach` of another."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    # A block of flats is one point, however many they are.
    places, place = np.unique(
        np.column_stack([2 * reach * kinds, points]), axis=0, return_inverse=True
    )
    pairs = KDTree(places).query_pairs(reach, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(places),) * 2)
    return connected_components(links, directed=False)[1][place]
