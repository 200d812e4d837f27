groups:
  - name: fraud_model
    rules:
      # Even the top of the interval is too low, so this is no noise from a small segment.
      - alert: SegmentDegraded
        expr: streammetrics_interval_high{metric="roc_auc"} < 0.8
        for: 2s
        annotations:
          summary: "AUC for {{ $labels.group }} is at most {{ $value | humanize }}"
