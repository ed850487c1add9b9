# Prometheus rules, for a scrape job named "gistmill". Every server of one store gives the same
# figures, so they are combined with max, never added up.
groups:
  - name: gistmill
    rules:
      - alert: GistmillDown
        expr: absent(up{job="gistmill"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No gistmill server answers, or its database is down. Run `gistmill doctor`.

      - alert: GistmillNoWorker
        expr: |
          max without (instance) (gistmill_workers) == 0
          and max without (instance) (gistmill_next_wait_seconds) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Documents wait, and no {{ $labels.stage }} worker is alive.

      - alert: GistmillStalled
        expr: |
          max without (instance, stage) (gistmill_next_wait_seconds) > 900
          and max without (instance, status) (rate(gistmill_jobs_ended_total[15m])) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Documents wait, and none has ended for 20 minutes.

      - alert: GistmillTrouble
        expr: max without (instance) (gistmill_troubles) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A worker, a model or Redis is holding documents up. `gistmill status` says which.

      - alert: GistmillManyFailures
        expr: |
          (max without (instance, status) (increase(gistmill_jobs_ended_total{status="failed"}[30m])) > 10)
          / sum without (status) (max without (instance) (increase(gistmill_jobs_ended_total[30m])))
          > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of documents failed in the last half hour."

      - alert: GistmillManySentencesReplaced
        expr: |
          max without (instance) (increase(gistmill_sentences_replaced_total[1h]))
          / (max without (instance) (increase(gistmill_sentences_written_total[1h])) > 200)
          > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of generated sentences fail the check. Has the model or the input changed?"

      - alert: GistmillScheduleLate
        expr: max without (instance) (gistmill_schedule_late_seconds) > 3600
        labels: { severity: warning }
        annotations:
          summary: A schedule is {{ $value | humanizeDuration }} late. It is failing, or no scheduler runs.

      - alert: GistmillDigestUndelivered
        expr: max without (instance) (gistmill_pending_deliveries) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A digest has not reached its folder or mailbox for an hour.

      - alert: GistmillFeedsFailing
        expr: max without (instance) (gistmill_feeds{health="failing"}) > 0
        for: 24h
        labels: { severity: info }
        annotations:
          summary: Some feeds cannot be read. `gistmill feeds list` says why.
