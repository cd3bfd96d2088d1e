"""The three fitted steps in a row, as a model file holds them."""

from homeworth.archive import Stored
from homeworth.params.sections import Encode, Features, Impute
from homeworth.prepare.encode import Encoder, fit_encoder
from homeworth.prepare.features import FeatureMaker, fit_features
from homeworth.prepare.impute import Imputer, fit_imputer
from homeworth.sampling.rows import Rows


class Preparation(Stored):
    imputer: Imputer
    features: FeatureMaker
    encoder: Encoder

    def transform(self, rows: Rows) -> Rows:
        return self.encoder.transform(self.features.transform(self.imputer.transform(rows)))


def fit_preparation(
    impute: Impute, features: Features, encode: Encode, seed: int, rows: Rows
) -> tuple[Preparation, Rows]:
    imputer, rows = fit_imputer(impute, rows)
    maker, rows = fit_features(features, seed, rows)
    encoder, rows = fit_encoder(encode, seed, rows)
    return Preparation(imputer=imputer, features=maker, encoder=encoder), rows.narrowed()
