# Merge this into Prometheus's own file. The alerts and the dashboard expect the job's name.
rule_files:
  - sapper-alerts.yml

scrape_configs:
  - job_name: sapper
    scrape_interval: 15s
    static_configs:
      # One for each server, however many workers it has.
      - targets: ["127.0.0.1:8765"]
