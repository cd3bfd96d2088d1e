# Edit a value, then run `dvc repro`; or try one with `dvc exp run -S key=value`.

seed: 42                        # fixes every random choice

data:
  path: data/raw                # a file, or a folder of files with the same columns
  target: price                 # the price
  id: [parcel_id]               # copied to the output, never learned from
  date: sale_date               # the day of sale
  coordinates: [latitude, longitude]  # [latitude, longitude], or [x, y]
  coordinate_units: degrees     # degrees | metres | feet
  categories: []                # numbers that are really labels, such as postcodes
  use: all                      # or a list of the columns to learn from
  exclude: []                   # columns never to learn from
  trust: []                     # columns that look like leaks but are known before the sale
  keep: []                      # row filters: {column: …, in | not_in | min | max: …}
  token_price: 0.01             # a price under this share of the median is not a sale
  bundles: keep                 # keep | drop: parcels sold on one date for one total
  sheet: null                   # a workbook's sheet; null: the one with the columns needed
  encoding: null                # of text files, such as cp1250; null: detect it
  decimal: null                 # point | comma: the decimal mark, where a file does not show it
  day_first: null               # whether 03/04/2020 is 3 April, where a file does not show it

split:
  kind: stratified              # stratified | random | time | group | spatial
  by: null                      # the column to stratify (null: the target) or to group by
  bins: 5                       # inner edges of the strata, right-closed; or a number of quantile bins
  blocks: 64                    # how many blocks a spatial split cuts the map into
  test_size: 0.2                # the share held out for the test; 0: cross-validated figures only
  folds: 2                      # 1 is one validation set; auto: 10 to 1,000 rows, 5 to 60,000, then 1

impute:
  numbers: median               # median | mean | most_frequent | constant | drop_column | drop_rows | leave
  categories: constant          # constant | most_frequent | drop_column | drop_rows | leave
  number_constant: 0            # what `constant` puts in a column of numbers
  category_constant: (missing)  # what `constant` puts in a column of categories
  flag: true                    # add a "was missing" column for each column of numbers with gaps
  columns: []                   # exceptions: {column: …, strategy: …, value: …}

features:
  ratios: []                    # new columns: {name: …, of: …, per: …}
  auto_ratios: 2                # also add this many ratios of columns that grow together
  drop: []                      # columns to drop once the ratios are made
  neighbours: true              # learn from nearby and comparable sales; needs data.coordinates
  own_sales: false              # let a home's own earlier sales (by id) be among its neighbours
  area_premiums: true           # learn what each district, postcode or building adds
  market_index: true            # bring prices to one date, and estimates back; needs data.date

encode:
  categories: auto              # one_hot | ordinal | target | drop; auto: codes for trees, one-hot for the rest
  max_one_hot: 10               # the most distinct values that one_hot and auto take
  above_max: target             # target | ordinal | drop: for columns with more
  ordered: []                   # ranked values: {columns: […], order: [Po, Fa, TA, Gd, Ex]}
  columns: []                   # exceptions: {column: …, strategy: …}
  scale: standard               # standard | robust | none; columns of 0 and 1 made here stay as they are

train:
  metric: rmsle                 # rmse | mae | rmsle: what is tuned, blended and ranked by
  target: auto                  # none | log | standard; auto: standard for rmse, else log
  refit: true                   # the model that ships also learns from the test sales

ranges:
  level: 0.9                    # the share of prices that should fall between low and high

report:
  by: null                      # a column to break the ratio study down by, such as a district

models:                         # any names; `search: {setting: [values]}` tries a grid; their blend competes too
  ridge:
    kind: ridge
    alpha: auto
    smooth: true
  forest:
    kind: random_forest
    n_estimators: 3
    min_samples_leaf: 5
  boosted:
    kind: xgboost
    start: linear
    loss: huber
    max_depth: 3
    learning_rate: 0.15
    early_stopping_rounds: 5
  kernel:
    kind: kernel
    centres: 20
  network:
    kind: network
    start: linear
    hidden: [4]
    epochs: 5

predict: {}                     # name: {path: …, as_of: …}, a file to price on every run
