# A stage's deps are its inputs, then its code. docs/architecture.md explains the flow.
stages:
  check:
    cmd: python -m stages.check
    # DVC takes its own file for a dep only with the slash.
    deps: [params.yaml, dvc.yaml/, stages/check.py, stages/common, homeworth]
    outs:
      - data/checked.txt: {cache: false}

  save:
    cmd: python -m stages.save
    params: [data.path, data.decisions, data.index]
    deps: [data/checked.txt, stages/save.py, stages/common, homeworth]
    outs:
      # Your own files, which DVC only watches. As deps, they could not be restored when absent.
      - data/raw: {persist: true, cache: false}
      - data/to_price: {persist: true, cache: false}
      - data/index: {persist: true, cache: false}
      - ${data.decisions}: {persist: true, cache: false}
      # Their history, what this workspace has seen of it, and the copy that DVC versions.
      - inputs.log: {persist: true, cache: false}
      - data/inputs.seen: {persist: true, cache: false}
      - data/saved: {persist: true}
      - data/saved.txt

  ingest:
    cmd: python -m stages.ingest
    params: [seed, data, split, features, train]
    deps: ["${data.path}", "${data.decisions}", "${data.index}", data/saved.txt,
           stages/ingest.py, stages/common, homeworth]
    outs: [data/ingested, data/account.zip, data/test_prices.parquet]

  explore:
    cmd: python -m stages.explore
    params: [features, report]
    deps: [data/ingested, data/account.zip,
           stages/explore.py, stages/common, homeworth]
    outs:
      - plots/explore/columns.csv: {cache: false}
      - plots/explore/correlations.csv: {cache: false}
    plots:
      - plots/explore/correlations.png: {cache: false}
      - plots/explore/heatmap.png: {cache: false}
      - plots/explore/histograms.png: {cache: false}
      - plots/explore/strata.png: {cache: false}

  impute:
    cmd: python -m stages.impute
    params: [impute]
    deps: [data/ingested,
           stages/impute.py, stages/common, homeworth]
    outs: [data/imputed]

  features:
    cmd: python -m stages.features
    params: [seed, features]
    deps: [data/ingested, data/imputed,
           stages/features.py, stages/common, homeworth]
    outs: [data/featured]

  encode:
    cmd: python -m stages.encode
    params: [encode]
    deps: [data/ingested, data/imputed, data/featured,
           stages/encode.py, stages/common, homeworth]
    outs: [data/encoded]

  split:
    cmd: python -m stages.split
    deps: [data/ingested, data/account.zip, data/imputed, data/featured, data/encoded,
           stages/split.py, stages/common, homeworth]
    outs:
      - data/train.parquet
      - data/test.parquet
      - metrics/strata.csv: {cache: false}

  train:
    foreach: ${models}
    do:
      cmd: python -m stages.train ${key}
      params: [seed, train, "models.${key}"]
      deps: [data/ingested, data/imputed, data/featured, data/encoded,
             data/train.parquet, data/test.parquet,
             stages/train.py, stages/common, homeworth]
      outs: ["models/trained/${key}"]

  blend:
    cmd: python -m stages.blend
    params: [seed, data, split, impute, features, encode, train, ranges, models]
    deps: [data/ingested, data/imputed, data/featured, data/encoded, models/trained,
           stages/blend.py, stages/common, homeworth]
    outs: [data/selection.zip, models/tested.homeworth]

  refit:
    cmd: python -m stages.refit
    params: [seed, impute, features, encode, train]
    deps: [data/ingested, data/test_prices.parquet, models/tested.homeworth,
           stages/refit.py, stages/common, homeworth]
    outs: [models/model.homeworth, data/market_index.csv]

  predict:
    foreach: ${predict}
    do:
      cmd: python -m stages.predict ${key}
      params: ["predict.${key}"]
      deps: ["${item.path}", models/model.homeworth,
             stages/predict.py, stages/common, homeworth]
      outs: ["data/predictions/${key}.csv"]

  evaluate:
    cmd: python -m stages.evaluate
    params: [seed, impute, features, models, report]
    deps: [data/ingested, data/account.zip, data/test_prices.parquet, data/selection.zip,
           models/trained, models/tested.homeworth,
           stages/evaluate.py, stages/common, homeworth]
    outs:
      - data/evaluation.zip
      - data/review.csv
      - metrics/data.json: {cache: false}
      - metrics/leaderboard.csv: {cache: false}
      - metrics/coverage.csv: {cache: false}
      - metrics/ratio_study.csv: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}
      - metrics/models.json: {cache: false}
    plots:
      - plots/models.csv: {cache: false, template: bar_horizontal, x: error, y: model,
                           x_label: cross-validated error}
      - plots/series: {cache: false, template: stages/series.json, x: at, y: error}

  report:
    cmd: python -m stages.report
    params: [report]
    deps: [data/ingested, data/account.zip, data/evaluation.zip, models/trained,
           models/tested.homeworth,
           stages/report.py, stages/common, homeworth]
    outs:
      - report.html
      - plots/models: {cache: false}
    plots:
      - plots/study: {cache: false}
      - plots/sales: {cache: false}
