"""The roles that params.yaml gives to a table's columns."""

from dataclasses import dataclass

from homeworth.errors import HomeworthError
from homeworth.params.sections import Data
from homeworth.tables.table import Table


@dataclass(frozen=True)
class Roles:
    """Each is under the name that the table has."""

    target: str
    ids: list[str]
    # One column, or the year, the month and perhaps the day.
    date: list[str]
    # Two columns, or one of points.
    coordinates: list[str]
    address: list[str]
    text: list[str]
    areas: list[str]
    kinds: list[str]
    categories: list[str]
    numbers: list[str]
    trusted: list[str]
    excluded: list[str]
    features: list[str]
    blank_if_zero: list[str]
    # Each is one column, or none.
    prior: list[str]
    prior_land: list[str]
    size: list[str]
    built: list[str]

    @classmethod
    def find(cls, table: Table, data: Data) -> "Roles":
        def found(setting: str) -> list[str]:
            given = getattr(data, setting) or []
            names = [given] if isinstance(given, str) else given
            return list(dict.fromkeys(table.find(name, f"data.{setting}") for name in names))

        keys = ("target", "id", "date", "coordinates", "text", "prior", "prior_land")
        special = {key: found(key) for key in keys}
        excluded = found("exclude")
        taken: dict[str, str] = {}
        if len(special["coordinates"]) < len(data.coordinates or []):
            raise HomeworthError("data.coordinates names one column twice.")
        for key, names in special.items():
            for name in names:
                if name in taken:
                    raise HomeworthError(
                        f'"{name}" is under both data.{taken[name]} and data.{key}.'
                    )
                if name in excluded and key in ("date", "coordinates"):
                    raise HomeworthError(
                        f'"{name}" is under data.exclude, and also under data.{key}. '
                        "Set that key to null to do without it."
                    )
                taken[name] = key
        used = table.names if data.use == "all" else found("use")
        address, areas = [name for name in found("address") if name not in excluded], found("areas")
        # A street is part of an address, and may be an area too.
        unused = {*taken, *excluded, *(name for name in address if name not in areas)}
        features = [name for name in used if name not in unused]
        return cls(
            target=special["target"][0],
            ids=special["id"],
            date=special["date"],
            coordinates=special["coordinates"],
            address=address,
            text=[name for name in special["text"] if name in used and name not in excluded],
            areas=[name for name in areas if name in features],
            kinds=[name for name in found("kind") if name in features],
            categories=found("categories"),
            numbers=found("numbers"),
            trusted=found("trust"),
            excluded=excluded,
            features=features,
            blank_if_zero=found("blank_if_zero"),
            prior=special["prior"],
            prior_land=special["prior_land"],
            size=found("size"),
            built=found("built"),
        )
