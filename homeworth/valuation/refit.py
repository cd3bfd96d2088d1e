"""Fitting the winner's settings again on every sale. It chooses nothing."""

from homeworth.models.member import Candidate, Member
from homeworth.models.workers import Workers
from homeworth.params.file import Params
from homeworth.params.sections import Encode, Features, Impute, Train
from homeworth.prepare.preparation import prepare
from homeworth.sampling.folds import FINAL, Fold, Sales
from homeworth.sampling.rows import Rows
from homeworth.valuation.model import Model
from homeworth.valuation.sales import KnownSales

# Each fit makes its own copies of the matrix, so past this many rows they take turns.
MAX_ROWS_SIDE_BY_SIDE = 200_000


def refit(tested: Model, sales: Sales, params: Params, workers: Workers) -> Model:
    """The tested model's settings, weights and ranges, on the training and the test `sales`."""
    rows, seed = sales.rows(), params.seed
    steps = params.section(Impute), params.section(Features), params.section(Encode)
    preparation, fold = prepare(Fold(FINAL, rows, rows.take(slice(0))), *steps, seed)
    settings = params.section(Train)
    jobs = [(Candidate.of(member, settings, seed), fold.train) for member in tested.members]
    batches = [[job] for job in jobs] if len(rows) > MAX_ROWS_SIDE_BY_SIDE else [jobs]
    fitted = [member for batch in batches for member in workers.run(_fit, batch, len(batch))]
    return Model(
        sales=KnownSales.of(sales),
        preparation=preparation,
        members=[
            new.with_smearing(old.target.smearing)
            for new, old in zip(fitted, tested.members, strict=True)
        ],
        blend=tested.blend,
        ranges=tested.ranges,
        about=tested.about.model_copy(update={"includes_test_sales": True}),
    )


def _fit(candidate: Candidate, rows: Rows, threads: int) -> Member:
    return candidate.fit(rows, threads)[0]
