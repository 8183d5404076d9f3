# The defaults of audit_monitor. --config and -D override them.
sensitive: [/finance, /warehouse/trades/day=14]
denials:
  limit: 2
  window: 1min
