# Each stage lists its inputs, then its code. docs/architecture.md explains the flow.
stages:
  check:
    cmd: python -m stages.check
    params:
      - params.yaml:
    deps:
      - stages/check.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/numerics
      - homeworth/models
    outs:
      - data/checked.txt

  ingest:
    cmd: python -m stages.ingest
    params: [seed, data, split]
    deps:
      - ${data.path}
      - data/checked.txt
      - stages/ingest.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/numerics
      - homeworth/scoring
    outs:
      - data/ingested
      - data/account
      - data/test_prices.parquet

  explore:
    cmd: python -m stages.explore
    params: [features, report]
    deps:
      - data/ingested
      - data/account
      - stages/explore.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/numerics
      - homeworth/prepare
      - homeworth/charts
      - homeworth/report
    plots:
      - plots/explore: {cache: false}

  impute:
    cmd: python -m stages.impute
    params: [impute]
    deps:
      - data/ingested
      - stages/impute.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/prepare
    outs:
      - data/imputed
      - data/steps/imputer.zip

  features:
    cmd: python -m stages.features
    params: [seed, features]
    deps:
      - data/imputed
      - stages/features.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/numerics
      - homeworth/prepare
    outs:
      - data/featured
      - data/steps/features.zip

  encode:
    cmd: python -m stages.encode
    params: [seed, encode]
    deps:
      - data/featured
      - stages/encode.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/prepare
    outs:
      - data/encoded
      - data/steps/encoder.zip

  split:
    cmd: python -m stages.split
    deps:
      - data/encoded
      - data/account/strata.json
      - stages/split.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
    outs:
      - data/matrices
    plots:
      - metrics/strata.csv: {cache: false, template: bar_horizontal, x: train, y: stratum}

  train:
    foreach: ${models}
    do:
      cmd: python -m stages.train ${key}
      params: [seed, train, "models.${key}"]
      deps:
        - data/matrices
        - stages/train.py
        - stages/paths.py
        - stages/running.py
        - homeworth/__init__.py
        - homeworth/console.py
        - homeworth/errors.py
        - homeworth/files.py
        - homeworth/fingerprint.py
        - homeworth/libraries.py
        - homeworth/limits.py
        - homeworth/params
        - homeworth/archive.py
        - homeworth/reading
        - homeworth/sampling
        - homeworth/numerics
        - homeworth/models
        - homeworth/scoring
      outs:
        - models/trained/${key}

  blend:
    cmd: python -m stages.blend
    params: [seed, train, models, ranges]
    deps:
      - data/ingested
      - data/steps
      - data/matrices
      - models/trained
      - stages/blend.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/numerics
      - homeworth/prepare
      - homeworth/models
      - homeworth/scoring
      - homeworth/valuation
    outs:
      - data/blended
      - models/tested.homeworth

  refit:
    cmd: python -m stages.refit
    params: [seed, impute, features, encode, train]
    deps:
      - data/ingested
      - data/test_prices.parquet
      - models/tested.homeworth
      - stages/refit.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/numerics
      - homeworth/prepare
      - homeworth/models
      - homeworth/scoring
      - homeworth/valuation
    outs:
      - models/model.homeworth

  predict:
    foreach: ${predict}
    do:
      cmd: python -m stages.predict ${key}
      params: ["predict.${key}"]
      deps:
        - ${item.path}
        - models/model.homeworth
        - stages/predict.py
        - stages/paths.py
        - stages/running.py
        - homeworth/__init__.py
        - homeworth/console.py
        - homeworth/errors.py
        - homeworth/files.py
        - homeworth/fingerprint.py
        - homeworth/libraries.py
        - homeworth/limits.py
        - homeworth/params
        - homeworth/archive.py
        - homeworth/reading
        - homeworth/sampling
        - homeworth/numerics
        - homeworth/prepare
        - homeworth/models
        - homeworth/scoring
        - homeworth/valuation
      outs:
        - data/predictions/${key}.csv

  evaluate:
    cmd: python -m stages.evaluate
    params: [seed, models, report]
    deps:
      - data/ingested
      - data/account
      - data/test_prices.parquet
      - data/blended
      - models/trained
      - models/tested.homeworth
      - stages/evaluate.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/numerics
      - homeworth/prepare
      - homeworth/models
      - homeworth/scoring
      - homeworth/valuation
      - homeworth/charts
      - homeworth/report
    outs:
      - data/judged.parquet
      - metrics/data.json: {cache: false}
      - metrics/leaderboard.csv: {cache: false}
      - metrics/coverage.csv: {cache: false}
      - metrics/ratio_study.csv: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}
      - metrics/models.json: {cache: false}
    plots:
      - plots/models.csv: {cache: false, template: bar_horizontal, x: error, y: model}
      - plots/series: {cache: false, x: at, y: error, x_label: "step, setting or fold"}
      - plots/study: {cache: false}
      - plots/models: {cache: false}
      - plots/sales: {cache: false}

  report:
    cmd: python -m stages.report
    deps:
      - data/ingested
      - data/account
      - data/judged.parquet
      - models/tested.homeworth
      - metrics/leaderboard.csv
      - metrics/coverage.csv
      - metrics/ratio_study.csv
      - stages/report.py
      - stages/paths.py
      - stages/running.py
      - homeworth/__init__.py
      - homeworth/console.py
      - homeworth/errors.py
      - homeworth/files.py
      - homeworth/fingerprint.py
      - homeworth/libraries.py
      - homeworth/limits.py
      - homeworth/params
      - homeworth/archive.py
      - homeworth/reading
      - homeworth/sampling
      - homeworth/numerics
      - homeworth/prepare
      - homeworth/models
      - homeworth/scoring
      - homeworth/valuation
      - homeworth/charts
      - homeworth/report
    outs:
      - report.html
