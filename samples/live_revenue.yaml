# Keeps the revenue of each region right, as live_revenue.cpp does.
#
#   osprey run live_revenue.yaml [-D orders=FILE] [-D customers=FILE] [-D follow=true -D show=updates]
orders: ${here}/data/orders.csv
customers: ${here}/data/customers.csv
follow: false
show: snapshot

operators:
  orderRows: {plugin: readCsv, properties: {path: "${orders}", follow: "${follow}"}}
  customerRows: {plugin: readCsv, properties: {path: "${customers}", follow: "${follow}"}}
  orders: {plugin: latest, input: orderRows, properties: {by: id, deleteWhen: cancelled}}
  customers: {plugin: latest, input: customerRows, properties: {by: id}}
  sales: {plugin: joinChangelogs, inputs: [orders, customers], properties: {by: customer}}
  revenue: {plugin: regroup, input: sales, properties: {by: region, count: orders, sum: {revenue: amount}}}
  shown: {plugin: "${show}", input: revenue}
  report: {plugin: print, input: shown}
