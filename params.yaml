# Edit a value, then run `dvc repro`; or try one with `dvc exp run -S key=value`.
# Put dates in quotes, as in "2025-01-01": DVC cannot read them bare.

seed: 42                        # fixes every random choice

data:
  path: data/raw/california.csv  # a file, or a folder of files with the same columns
  target: median_house_value    # the price
  id: []                        # copied to the output, never learned from
  date: null                    # the day of sale: one column, or [year, month], or [year, month, day]
  coordinates: [latitude, longitude]  # [latitude, longitude], or [x, y], or one column of points
  coordinate_units: degrees     # degrees | metres | feet
  areas: [ocean_proximity]      # categories that are places, from the widest to the narrowest
  address: []                   # one column, or the number and the street
  text: []                      # descriptions, and lists such as Pool; Garage
  kind: []                      # what kind of home it is; comparable sales are of the same
  categories: []                # numbers that are really categories, such as postcodes
  use: all                      # all, or a list of the columns to learn from
  exclude: []                   # columns never to learn from
  trust: []                     # columns that look like leaks but are known before the sale
  keep: []                      # row filters: {column: …, in | not_in | min | max: …}
  token_price: 0.01             # a price under this share of the median is not a sale; 0: no price is nominal
  one_market: true              # leave out a second market, such as rents among sales
  bundles: keep                 # keep | drop: rows with one date and one rare price, but no id in common
  decisions: data/decisions.csv  # your own word on single sales: use, or leave out
  index: data/index             # a published price index, if one is there: dates, and their levels
  sheet: null                   # a workbook's sheet; null: the one with the columns needed
  encoding: null                # of text files that are not Unicode, such as cp1250; null: detect it
  decimal: null                 # point | comma: the decimal mark, where a file does not show it
  day_first: null               # whether 03/04/2020 is 3 April, where a file does not show it
  year_first: null              # whether 21-03-15 is in 2021, where a file does not show it

split:
  kind: stratified              # stratified | random | time | group | spatial
  by: median_income             # the column to stratify (null: the target) or to group by
  bins: [1.5, 3, 4.5, 6]        # inner edges of the strata, right-closed; or a number of quantile bins
  blocks: 64                    # how many blocks a spatial split cuts the map into
  test_size: 0.2                # the share held out for the test; 0: cross-validated figures only
  folds: auto                   # auto uses 10 folds up to 1,000 rows, 5 up to 60,000, and 1 (a validation set) above

impute:
  numbers: median               # median | mean | most_frequent | constant | drop_column | drop_rows | leave
  categories: constant          # constant | most_frequent | drop_column | drop_rows | leave
  number_constant: 0            # what `constant` puts in a column of numbers
  category_constant: (missing)  # what `constant` puts in a column of categories
  flag: true                    # add a "was missing" column for each column of numbers that lacks some
  columns: []                   # exceptions: {column: …, strategy: …, value: …}

features:
  screen: true                  # do not learn from sales that are far from an out-of-fold estimate
  ratios:                       # new columns: {name: …, of: …, per: …}
    - {name: population_per_household, of: population, per: households}
    - {name: rooms_per_household, of: total_rooms, per: households}
    - {name: bedrooms_per_room, of: total_bedrooms, per: total_rooms}
  auto_ratios: 8                # also add this many ratios of columns that grow together
  drop: []                      # columns to drop once the ratios are made
  neighbours: true              # learn from nearby and comparable sales; needs data.coordinates
  id_order: false               # find neighbours in the order of the parcel numbers too
  address_order: false          # find neighbours along the streets too; needs data.address
  own_sales: false              # learn from a home's own earlier sales; needs data.date
  descriptions: true            # learn from the words and phrases in data.text
  strike: []                    # words and phrases never to learn from
  area_premiums: true           # learn what each of data.areas adds
  market_index: true            # bring prices to one date, and estimates back; needs data.date
  local_trends: true            # let areas and price tiers move against the whole market

encode:
  categories: auto              # one_hot | ordinal | target | drop; auto: codes for trees, one-hot for the rest
  max_one_hot: 30               # the most distinct values that one_hot and auto take
  above_max: target             # target | ordinal | drop: for columns with more
  ordered: []                   # ranked values: {columns: […], order: [Po, Fa, TA, Gd, Ex]}
  columns: []                   # exceptions: {column: …, strategy: …}
  scale: standard               # standard | robust | none; columns of 0 and 1 made here stay as they are

train:
  metric: rmse                  # rmse | mae | rmsle: what is tuned, blended and ranked by
  target: auto                  # none | log | standard; auto: standard for rmse, else log
  refit: true                   # the model that ships also learns from the test sales
  monotone: {up: [], down: []}  # columns whose rise never lowers (up) or raises (down) a value

ranges:
  level: 0.9                    # the share of prices that should fall between low and high

report:
  by: ocean_proximity           # a column, or several, to break the ratio study down by
  currency: ""                  # its sign or code, for the pages
  labels: []                    # readable names for the pages: {column: …, label: …}

models:                         # any names; `search: {setting: [values]}` tries a grid; their blend competes too
  closed_form:                  # least squares, solved exactly
    kind: linear
    solver: closed_form
  gradient_descent:             # the same model, reached step by step
    kind: linear
    solver: gradient_descent
    learning_rate: 0.01
  tree:                         # one tree, its size chosen by cross-validation
    kind: decision_tree
    search: {max_leaf_nodes: [15, 50, 200]}
  forest:                       # the mean of many trees
    kind: random_forest
    n_estimators: 100
    max_features: 0.15
    min_samples_leaf: 5
    max_samples: 0.5
  xgboost:                      # boosted trees that stop when the folds stop improving
    kind: xgboost
    loss: huber
    learning_rate: 0.03
    max_depth: 7
    min_child_weight: 5
    subsample: 0.8
    colsample_bynode: 0.15
    reg_lambda: 10
    early_stopping_rounds: 60
  boosted_linear:               # boosted trees on a linear model's residual
    kind: xgboost
    loss: huber
    learning_rate: 0.045
    max_depth: 6
    min_child_weight: 8
    subsample: 0.8
    colsample_bytree: 0.6
    colsample_bynode: 0.25
    reg_lambda: 30
    max_bin: 128
    n_estimators: 1000
    early_stopping_rounds: 50
    start: linear
    target: log
  kernel:                       # similar homes get similar prices
    kind: kernel
    loss: huber
    length: 2
    alpha: 0.03
  network:                      # a small neural network on a linear model's residual
    kind: network
    loss: huber
    start: linear
    epochs: 25
    batch_size: 256

predict: {}                     # name: {path: …, as_of: …}, a file to price on every run
