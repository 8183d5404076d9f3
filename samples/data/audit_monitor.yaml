# The defaults of audit_monitor. --config and -D override them.
sensitive: [/finance, /warehouse/trades/day=14]
denials:
  limit: 2
  window: 1min
  outOfOrder: 5s  # how far a line may be behind a later one. An alert waits that long
refresh: 10s  # how soon a change to the table sensitive_paths counts
kafka:
  brokers: localhost:9092
  input: ""   # a topic to read in place of the log
  output: ""  # a topic for the alerts
