# Posts an alert for each takeover of an account in an sshd log, as account_takeover.cpp finds them.
#
#   osprey run account_takeover.yaml -D url=URL [-D input=FILE] [-D follow=true] [-D year=2026]
input: ${here}/data/sshd-takeover.log
follow: false
year:  # of the first line. With none, the lines are from the last twelve months.

operators:
  read:
    plugin: readLines
    properties:
      path: ${input}
      follow: ${follow}
      anyBytes: true

  logins:
    plugin: filter
    input: read
    properties:
      field: line
      matches: '^(\d\S+|\w+ +\d+ \S+) \S+ sshd\S* (message repeated \d+ times: \[ )?(Failed password|Accepted password|Accepted publickey) for '

  attempts:
    plugin: parse
    input: logins
    properties:
      # The visitor chooses the user's name, so only what comes before it or last in the line is believed.
      pattern: '^(?P<time>\d\S+|\w+ +\d+ \S+) \S+ sshd\S* (?:message repeated (?P<count>\d+) times: \[ )?(?P<result>\w+ \w+) for (?P<user>.*) from (?P<address>\S+) port '
      types: {time: time, count: integer, user: text}
      defaults: {count: 1}
      year: ${year:-}
      anyBytes: true
      skipBadRecords: true

  timed:
    plugin: eventTime
    input: attempts
    # A followed log may go quiet, and the five minutes must then still pass.
    properties: {field: time, outOfOrder: 10s, advanceWhenIdle: 1s}

  takeovers:
    plugin: match
    input: timed
    properties:
      by: user
      within: 5min
      steps:
        # One line may stand for several failures, as in "message repeated 2 times".
        - {name: first, where: "result == 'Failed password'"}
        - {name: second, where: "result == 'Failed password'", atLeast: 0, atMost: 1}
        - {name: third, where: "result == 'Failed password'", atLeast: 0, atMost: 1}
        - name: entered
          where: "result == 'Accepted password'"
          having: >-
            first.count + (second.count or 0) + (third.count or 0) >= 3
            and address ~= first.address and address ~= second.address and address ~= third.address
        - {name: confirmed, how: notFollowedBy, where: "result == 'Accepted publickey'"}

  described:
    plugin: compute
    input: takeovers
    properties:
      fields:
        time: entered[1].time
        guessedFrom: first[1].address
        enteredFrom: entered[1].address

  alerts:
    plugin: select
    input: described
    properties:
      fields: [user, time, guessedFrom, enteredFrom]

  report:
    plugin: writeJsonLines
    input: alerts

  page:
    plugin: writeHttp
    input: alerts
    properties:
      url: ${url}
