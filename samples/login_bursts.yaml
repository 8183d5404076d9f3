# Prints a line of JSON for each burst of failed logins in an sshd log, as login_bursts.cpp finds them.
#
#   osprey run login_bursts.yaml [-D input=FILE] [-D year=2026] [-D gap=60s] [-D threshold=5]
input: ${here}/data/sshd.log
year:  # of the first line. With none, the lines are from the last twelve months.
gap: 60s
threshold: 5

operators:
  read:
    plugin: readLines
    properties:
      path: ${input}
      anyBytes: true

  failures:
    plugin: filter
    input: read
    properties: {field: line, contains: "Failed password for "}

  attempts:
    plugin: parse
    input: failures
    properties:
      # The visitor chooses the user's name, so only what comes before it or last in the line is believed.
      pattern: '^(?P<time>\d\S+|\w+ +\d+ \S+) \S+ sshd\S* (?:message repeated (?P<count>\d+) times: \[ )?Failed password for .* from (?P<address>\S+) port '
      types: {time: time, count: integer}
      defaults: {count: 1}
      year: ${year:-}
      anyBytes: true
      skipBadRecords: true

  timed:
    plugin: eventTime
    input: attempts
    properties: {field: time, outOfOrder: 1min}

  bursts:
    plugin: aggregate
    input: timed
    properties:
      by: address
      sessions: ${gap}
      sum: {attempts: count}

  large:
    plugin: filter
    input: bursts
    properties:
      field: attempts
      atLeast: ${threshold}
      changeableAs: threshold

  brief:
    plugin: select
    input: large
    properties:
      fields: [address, start, attempts]

  report:
    plugin: writeJsonLines
    input: brief
