"""Opening model files of format 2.

The constants here are those of format 2. They stay, whatever today's defaults become.
"""

from typing import Any

Json = dict[str, Any]


def from_format_2(content: Json) -> Json:
    steps = content["preparation"]["features"]["steps"]
    ratios = steps.pop("ratios")
    formulas = [
        {
            "name": each["name"],
            "text": "of / per",
            "columns": {"of": each["of"], "per": each["per"]},
        }
        for each in ratios["quotients"]
    ]
    steps = {"formulas": {"formulas": formulas, "dropped": ratios["dropped"]}} | steps
    for wording in steps["descriptions"]["wordings"] if "descriptions" in steps else ():
        wording["vocabulary"] |= {"usual_length": None, "stops": ""}
    content["preparation"]["features"]["steps"] = steps
    return content
