# The volume and the highest price of each symbol, as tests/bench/stores.cpp gives.
operators:
  ticks: {plugin: readParquet, properties: {path: "${input}"}}
  totals: {plugin: aggregate, input: ticks, properties: {by: symbol, sum: {volume: volume}, max: {high: price}}}
  out: {plugin: writeCsv, input: totals, properties: {path: "${output}"}}
