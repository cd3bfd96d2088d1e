# Trees, forests and boosting on sales in Ames, Iowa.
# Edit a value, then run `dvc repro`; or try one with `dvc exp run -S key=value`.
# Put dates in quotes, as in "2025-01-01": DVC cannot read them bare.

seed: 42                        # fixes every random choice

data:
  path: data/raw/ames.csv       # a file, or a folder of files with the same columns
  target: SalePrice             # the column of prices
  id: [PID]                     # columns that name a home or a sale, which are copied to the output
  date: null                    # the day of sale: one column, or [year, month], or [year, month, day]
  coordinates: null             # [latitude, longitude], or [x, y], or one column of points
  coordinate_units: degrees     # the units of the coordinates (degrees | metres | feet)
  areas: []                     # categories that are places, from the widest to the narrowest
  address: []                   # the address, in one column or as the number and the street
  text: []                      # descriptions, and lists such as Pool; Garage
  kind: []                      # columns that give the kind of home, which comparable sales share
  numbers: []                   # columns that are numbers, even if some of their cells are words
  categories: [MS SubClass]     # numbers that are really categories, such as postcodes
  use:                          # the columns to learn from, or all
    - Lot Area
    - Year Built
    - 1st Flr SF
    - 2nd Flr SF
    - Full Bath
    - Bedroom AbvGr
    - TotRms AbvGrd
  exclude: [Order]              # columns never to learn from
  trust: []                     # columns that look like leaks but are known before the sale
  keep: []                      # row filters: {column: …, in | not_in | min | max: …}
  token_price: 0.01             # a price under this share of the median is no sale; 0 keeps every price
  one_market: true              # leave out a second market, such as rents among sales
  bundles: keep                 # what to do with rows that share a date and a rare price, but no id (keep | drop)
  decisions: data/decisions.csv  # the file in which you say to use single sales, or to leave them out
  index: data/index             # where a published price index may be put, as dates and levels
  sheet: null                   # a workbook's sheet; null takes the one with the columns needed
  encoding: null                # the encoding of text that is not Unicode, such as cp1250; null guesses it
  decimal: null                 # the decimal mark, where a file does not show it (point | comma)
  day_first: null               # whether 03/04/2020 is 3 April, where a file does not show it
  year_first: null              # whether 21-03-15 is in 2021, where a file does not show it

split:
  kind: random                  # how sales are held out (stratified | random | time | group | spatial)
  by: null                      # the column to stratify or to group by; null stratifies by the price
  bins: 5                       # how many strata of equal size to cut, or a list of their upper edges
  blocks: 64                    # how many blocks a spatial split cuts the map into
  test_size: 0.2                # the share held out for the test; 0 gives only cross-validated figures
  folds: auto                   # auto uses 10 folds up to 1,000 rows, 5 up to 60,000, and one validation set above

impute:
  numbers: median               # how missing numbers are filled (median | mean | most_frequent | constant | drop_column | drop_rows | leave)
  categories: constant          # how missing categories are filled (constant | most_frequent | drop_column | drop_rows | leave)
  number_constant: 0            # what `constant` puts in a column of numbers
  category_constant: (missing)  # what `constant` puts in a column of categories
  flag: false                   # add a "was missing" column for each column of numbers that lacks some
  columns: []                   # exceptions: {column: …, strategy: …, value: …}

features:
  screen: false                 # do not learn from sales that are far from an out-of-fold estimate
  ratios: []                    # quotients of two columns: {name: …, of: …, per: …}
  formulas: []                  # columns of your own: {name: …, formula: "log(a + b)"}
  auto_ratios: 0                # also add this many ratios of columns that grow together
  drop: []                      # columns to drop once the ratios and formulas are made
  neighbours: false             # learn from nearby and comparable sales; needs data.coordinates
  id_order: false               # find neighbours in the order of the parcel numbers too
  address_order: false          # find neighbours along the streets too; needs data.address
  own_sales: false              # learn from a home's own earlier sales; needs data.date
  descriptions: true            # learn from the words and phrases in data.text
  strike: []                    # words and phrases never to learn from
  area_premiums: false          # learn what each of data.areas adds
  market_index: false           # bring prices to one date, and estimates back; needs data.date
  local_trends: true            # let areas and price tiers move against the whole market

encode:
  categories: ordinal           # how they become numbers; auto gives trees codes, and other models one-hot (auto | one_hot | ordinal | target | drop)
  max_one_hot: 30               # the most distinct values that one_hot and auto take
  above_max: target             # how a column with more values than that is encoded (target | ordinal | drop)
  ordered: []                   # ranked values: {columns: […], order: [Po, Fa, TA, Gd, Ex]}
  columns: []                   # exceptions: {column: …, strategy: …}
  scale: none                   # how numbers are scaled; flags and one-hot columns never are (standard | robust | none)

train:
  metric: mae                   # the error that models are tuned, blended and ranked by (rmse | mae | rmsle)
  target: none                  # how the price is scaled; auto is standard for rmse, and otherwise log (auto | none | log | standard)
  winner: auto                  # the model that ships; auto lets cross-validation choose
  refit: true                   # the model that ships also learns from the test sales
  monotone: {up: [], down: []}  # columns whose rise never lowers (up) or raises (down) a value

ranges:
  level: 0.9                    # the share of prices that should fall between low and high

report:
  by: Neighborhood              # a column, or several, to break the errors down by
  currency: ""                  # its sign or code, for the pages
  labels: []                    # readable names for the pages: {column: …, label: …}

models:                         # any names; `search: {setting: [values]}` tries a grid; their blend competes too
  tree:                         # too few leaves underfit, and too many overfit
    kind: decision_tree
    search: {max_leaf_nodes: [5, 25, 50, 100, 250, 500]}
  forest:                       # every pair of these values is tried
    kind: random_forest
    n_estimators: 100
    search: {max_features: [0.3, 0.6], min_samples_leaf: [1, 3]}
  xgboost:                      # boosted trees that stop when the folds stop improving
    kind: xgboost
    learning_rate: 0.05
    max_depth: 4
    subsample: 0.8
    colsample_bynode: 0.3
    early_stopping_rounds: 30

predict: {}                     # name: {path: …, as_of: …}, a file to price on every run
