# Seconds, where yours would be a minute, so that the example ends quickly.
global:
  scrape_interval: 2s
  evaluation_interval: 1s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: fraud_model
    static_configs:
      - targets: ["127.0.0.1:9108"]
