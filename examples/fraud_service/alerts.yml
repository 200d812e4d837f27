groups:
  - name: fraud_model
    rules:
      # These three need no labels, so they come first.
      - alert: FeatureDrifted
        expr: >
          streammetrics_feature_drift_psi and streammetrics_feature_drift_flagged == 1
          unless streammetrics_feature_drift_flagged_missing == 1
        for: 2s
        annotations:
          summary: '{{ $labels.feature }} has drifted, with a PSI of {{ printf "%.2f" $value }}'

      - alert: FeatureMissing
        expr: streammetrics_feature_drift_missing and streammetrics_feature_drift_flagged_missing == 1
        for: 2s
        annotations:
          summary: '{{ $labels.feature }} is missing in {{ humanizePercentage $value }} of the rows'

      - alert: ScoresDrifted
        expr: streammetrics_drift_psi and streammetrics_drift_flagged == 1
        for: 2s
        annotations:
          summary: 'scores have a PSI of {{ printf "%.2f" $value }} against the reference'

      # Worse than the other countries by more than chance explains, with enough frauds to tell.
      - alert: SegmentWorse
        expr: >
          streammetrics_value{metric="roc_auc"}
          and streammetrics_worse_segment_flagged == 1
          and streammetrics_support_positives >= 20
        for: 2s
        annotations:
          summary: 'AUC is {{ printf "%.2f" $value }}, which is worse than elsewhere'

      # For a fall in all countries at once. Even the top of the interval is too low.
      - alert: ModelDegraded
        expr: streammetrics_overall_interval_high{metric="roc_auc"} < 0.85
        for: 2s
        annotations:
          summary: 'AUC is at most {{ printf "%.2f" $value }}'
