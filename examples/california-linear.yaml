# Linear regression on California's census block groups.
# Edit a value, then run `dvc repro`; or try one with `dvc exp run -S key=value`.
# Put dates in quotes, as in "2025-01-01": DVC cannot read them bare.

seed: 42                        # fixes every random choice

data:
  path: data/raw/california.csv  # a file, or a folder of files with the same columns
  target: median_house_value    # the price
  id: []                        # copied to the output, never learned from
  date: null                    # the day of sale: one column, or [year, month], or [year, month, day]
  coordinates: null             # [latitude, longitude], or [x, y], or one column of points
  coordinate_units: degrees     # degrees | metres | feet
  areas: []                     # categories that are places, from the widest to the narrowest
  address: []                   # one column, or the number and the street
  text: []                      # descriptions, and lists such as Pool; Garage
  kind: []                      # what kind of home it is; comparable sales are of the same
  categories: []                # numbers that are really categories, such as postcodes
  use: all                      # all, or a list of the columns to learn from
  exclude: [latitude, longitude]  # columns never to learn from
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
  flag: false                   # add a "was missing" column for each column of numbers that lacks some
  columns: []                   # exceptions: {column: …, strategy: …, value: …}

features:
  screen: false                 # do not learn from sales that are far from an out-of-fold estimate
  ratios:                       # new columns: {name: …, of: …, per: …}
    - {name: population_per_household, of: population, per: households}
    - {name: rooms_per_household, of: total_rooms, per: households}
    - {name: bedrooms_per_room, of: total_bedrooms, per: total_rooms}
  auto_ratios: 0                # also add this many ratios of columns that grow together
  drop: [total_rooms, total_bedrooms, population, households]  # columns to drop once the ratios are made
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
  categories: one_hot           # one_hot | ordinal | target | drop; auto: codes for trees, one-hot for the rest
  max_one_hot: 30               # the most distinct values that one_hot and auto take
  above_max: target             # target | ordinal | drop: for columns with more
  ordered: []                   # ranked values: {columns: […], order: [Po, Fa, TA, Gd, Ex]}
  columns: []                   # exceptions: {column: …, strategy: …}
  scale: standard               # standard | robust | none; columns of 0 and 1 made here stay as they are

train:
  metric: rmse                  # rmse | mae | rmsle: what is tuned, blended and ranked by
  target: standard              # none | log | standard; auto: standard for rmse, else log
  refit: true                   # the model that ships also learns from the test sales
  monotone: {up: [], down: []}  # columns whose rise never lowers (up) or raises (down) a value

ranges:
  level: 0.9                    # the share of prices that should fall between low and high

report:
  by: null                      # a column, or several, to break the ratio study down by
  currency: ""                  # its sign or code, for the pages
  labels: []                    # readable names for the pages: {column: …, label: …}

models:                         # any names; `search: {setting: [values]}` tries a grid; their blend competes too
  closed_form:                  # the five one-hot columns stand in for an intercept
    kind: linear
    solver: closed_form
    fit_intercept: false
  gradient_descent:             # the same model, reached step by step
    kind: linear
    solver: gradient_descent
    fit_intercept: false
    learning_rate: 0.01
    tolerance: 1e-08

predict: {}                     # name: {path: …, as_of: …}, a file to price on every run
