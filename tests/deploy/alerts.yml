# For `promtool test rules`. Each alert fires for the server that has its fault, and for no other.
rule_files: [../../deploy/sapper-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="sapper",instance="well"}', values: 1x60}
      - {series: 'up{job="sapper",instance="restarted"}', values: 1x38 0 1x20}
      - {series: 'up{job="sapper",instance="down"}', values: 0x60}
      - {series: 'up{job="other",instance="other"}', values: 0x60}
      - {series: 'sapper_healthy{instance="well"}', values: 1x60}
      - {series: 'sapper_healthy{instance="away"}', values: 0x60}
      - {series: 'sapper_rtp_alarm{instance="a",game="dice"}', values: 0x60}
      - {series: 'sapper_rtp_alarm{instance="a",game="ladder"}', values: 1x60}
      - {series: 'sapper_rtp_alarm{instance="b",game="ladder"}', values: 1x60}
      - {series: 'sapper_errors_total{instance="well",code="no_round"}', values: 0+9x60}
      - {series: 'sapper_errors_total{instance="well",code="store_full"}', values: 5x60}
      - {series: 'sapper_errors_total{instance="full",code="store_full"}', values: 0x30 9x29}
      - {series: 'sapper_errors_total{instance="mistaken",code="game_error"}', values: 1x60}
      - {series: 'sapper_workers_replaced_total{instance="well"}', values: 0x60}
      - {series: 'sapper_workers_replaced_total{instance="crashed"}', values: 0x30 1x29}
      - {series: 'sapper_rounds_total{instance="well",status="lost"}', values: 0+99x60}
      - {series: 'sapper_rounds_total{instance="restarted",status="voided"}', values: 0x25 500x34}
      - {series: 'sapper_rounds_total{instance="voiding",status="voided"}', values: 0+2x60}
      - {series: 'sapper_frame_seconds_bucket{instance="well",le="0.25"}', values: 0+999x60}
      - {series: 'sapper_frame_seconds_bucket{instance="well",le="+Inf"}', values: 0+1000x60}
      - {series: 'sapper_frame_seconds_bucket{instance="slow",le="0.25"}', values: 0+980x60}
      - {series: 'sapper_frame_seconds_bucket{instance="slow",le="0.5"}', values: 0+1000x60}
      - {series: 'sapper_frame_seconds_bucket{instance="slow",le="+Inf"}', values: 0+1000x60}
      - {series: 'sapper_loop_lag_seconds_bucket{instance="well",le="0.05"}', values: 0+590x60}
      - {series: 'sapper_loop_lag_seconds_bucket{instance="well",le="+Inf"}', values: 0+600x60}
      - {series: 'sapper_loop_lag_seconds_bucket{instance="busy",le="0.05"}', values: 0+400x60}
      - {series: 'sapper_loop_lag_seconds_bucket{instance="busy",le="0.1"}', values: 0+600x60}
      - {series: 'sapper_loop_lag_seconds_bucket{instance="busy",le="+Inf"}', values: 0+600x60}
    promql_expr_test:
      - expr: group by (alertname, instance, game) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 59m
        exp_samples:
          - {labels: '{alertname="SapperDown",instance="down"}', value: 1}
          - {labels: '{alertname="SapperCannotServe",instance="away"}', value: 1}
          - {labels: '{alertname="SapperRtpAlarm",game="ladder"}', value: 1}
          - {labels: '{alertname="SapperGameMistake",instance="mistaken"}', value: 1}
          - {labels: '{alertname="SapperStoreFull",instance="full"}', value: 1}
          - {labels: '{alertname="SapperReplacesWorkers",instance="crashed"}', value: 1}
          - {labels: '{alertname="SapperVoidsRounds",instance="voiding"}', value: 1}
          - {labels: '{alertname="SapperSlow",instance="slow"}', value: 1}
          - {labels: '{alertname="SapperOverloaded",instance="busy"}', value: 1}
