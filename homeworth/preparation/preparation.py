"""The fitted steps from typed rows to the numbers that models read."""

from homeworth.archive import Stored
from homeworth.preparation.encode import Encoder
from homeworth.preparation.features.pipeline import FeaturePipeline
from homeworth.preparation.impute import Imputer
from homeworth.preparation.scale import Scaler
from homeworth.sales.rows import Evidence, Rows


class Preparation(Stored):
    imputer: Imputer
    features: FeaturePipeline
    encoder: Encoder
    scaler: Scaler

    def transform(self, rows: Rows) -> tuple[Rows, Evidence]:
        rows, evidence = self.features.transform(self.imputer.transform(rows))
        return self.scaler.transform(self.encoder.transform(rows)), evidence
