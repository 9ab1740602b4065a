groups:
  - name: sapper
    rules:
      - alert: SapperDown
        expr: up{job="sapper"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer.

      - alert: SapperCannotServe
        expr: sapper_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis is away or full. /healthz names the cause.

      # All servers of a store show the same alarm.
      - alert: SapperRtpAlarm
        expr: max by (game) (sapper_rtp_alarm) == 1
        labels: {severity: critical}
        annotations:
          summary: A game does not return what its maths says. See `sapper monitor`.

      - alert: SapperGameMistake
        expr: sapper_errors_total{code="game_error"} > 0
        labels: {severity: warning}
        annotations:
          summary: A game's own code has failed since the server started. The log has the place.

      - alert: SapperStoreFull
        expr: rate(sapper_errors_total{code="store_full"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: New wallets or rounds are refused. Raise `wallets`, or give Redis more memory.

      - alert: SapperReplacesWorkers
        expr: increase(sapper_workers_replaced_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker died or hung, and was replaced. /operator says why.

      - alert: SapperVoidsRounds
        expr: sum by (instance) (increase(sapper_rounds_total{status="voided"}[15m])) > 10
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Rounds keep being voided, for longer than one restart explains.

      - alert: SapperSlow
        expr: histogram_quantile(0.99, rate(sapper_frame_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One frame in a hundred takes over 250 ms. If the loop is not late, look at Redis's disk.

      - alert: SapperOverloaded
        expr: histogram_quantile(0.9, rate(sapper_loop_lag_seconds_bucket[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The event loop runs late. Add workers or cores.
