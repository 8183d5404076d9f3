# The defaults of ad_report. --config and -D override them.
osprey:
  operators:
    filterImps: {parallelism: 10}
    filterClicks: {parallelism: 5}
    impClickJoin: {parallelism: 10}
    impCountsByGender: {parallelism: 10}
    impCountsByCountry: {parallelism: 10}
    clickCountsByGender: {parallelism: 5}
    clickCountsByCountry: {parallelism: 5}
    report: {parallelism: 1}
