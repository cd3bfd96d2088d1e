"""The roles that show in the names and the cells, without a look at the prices."""

from homeworth.planning import reassessment
from homeworth.planning.keys import find_ids, is_text
from homeworth.planning.people import personal_data
from homeworth.planning.places import find_address, find_coordinates, is_shaped_like_an_address
from homeworth.planning.plan import Plan
from homeworth.planning.profile import Profile
from homeworth.planning.sale_date import find_sale_date
from homeworth.sales.inference import FREE_TEXT_SHARE


def find_roles(plan: Plan, columns: dict[str, Profile]) -> None:

    def free() -> list[Profile]:
        roles = plan.roles
        taken = {roles.target, *roles.ids, *roles.date, *roles.coordinates, *roles.address}
        taken |= {*roles.text, *roles.areas, *roles.categories, *roles.excluded, *roles.prior}
        return [column for name, column in columns.items() if name not in taken]

    def at_hand() -> list[Profile]:
        return [each for each in free() if plan.is_at_hand(each.name)]

    target, own = plan.roles.target, plan.sources.sales.names
    for column in free():
        if column.name not in plan.roles.trusted and (what := personal_data(column)):
            plan.exclude(column.name, f"it holds {what}")
            plan.personal.append(column.name)
    if plan.is_open("data.date"):
        date, why_not = find_sale_date([each for each in free() if each.name in own], target)
        plan.decide("data.date", date if date[1:] else next(iter(date), None))
        plan.told += [
            f'"{name}" is not taken for the date of sale: {why}.' for name, why in why_not.items()
        ]
    shapes = plan.table.sheets[0].shapes
    if shapes and plan.is_open("data.coordinates") and {*shapes.columns} <= {*plan.table.names}:
        plan.decide("data.coordinate_units", shapes.units)
        told = f"The coordinates are the middles of the shapes, in {shapes.units}."
        plan.decide("data.coordinates", shapes.columns, told)
    elif plan.is_open("data.coordinates"):
        found, why_not = find_coordinates(at_hand())
        if found.names:
            plan.decide("data.coordinate_units", found.units)
            told = f"The coordinates are taken to be in {plan.data.coordinate_units}.{found.remark}"
            plan.decide("data.coordinates", found.names, told)
        plan.told += [
            f'"{name}" is not taken for a coordinate: {why}.' for name, why in why_not.items()
        ]
    plan.decide("data.address", find_address(at_hand()))
    for column in filter(is_shaped_like_an_address, free() if plan.roles.address else []):
        if column.distinct > FREE_TEXT_SHARE:
            plan.exclude(column.name, "it is a second address, which may be an owner's")
            plan.personal.append(column.name)
    plan.decide("data.text", [each.name for each in at_hand() if is_text(each)])
    ids = find_ids(free(), list(columns.values()), target)
    if plan.joined.key:
        reassessment.sort_out_ids(plan, ids)
    else:
        plan.decide("data.id", ids)
    if len(address := plan.roles.address) == 2:
        plan.decide("data.areas", address[1:])
