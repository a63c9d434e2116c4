# Prometheus alert rules for the metrics of 'udpmon site' and 'udpmon check --textfile'.
# They suit every mesh, since the metrics carry the mesh's own limit of age.
groups:
  - name: udpmon
    rules:
      # Only a test that passes or warns clears this. While the archive or the metrics cannot be
      # read, the last known state stands, for up to a day.
      - alert: UdpmonPathFailing
        expr: |
          udpmon_path_failing == 1
          or (
            last_over_time(udpmon_path_failing[1d]) == 1
            unless on (job, instance, mesh) udpmon_archive_up == 1
          )
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.sender }} to {{ $labels.receiver }} fails in {{ $labels.series }}"
          description: "'udpmon why' says since when, and what changed."

      # This goes by the time of the run, so it also fires if a text file is no longer rewritten.
      - alert: UdpmonPathStale
        expr: |
          time() - udpmon_path_last_run_timestamp_seconds
          > on (job, instance, mesh) group_left () udpmon_max_age_seconds
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.sender }} to {{ $labels.receiver }} has not been tested in
            {{ $labels.series }} for {{ $value | humanizeDuration }}
          description: Check the timer of 'udpmon round', or pScheduler on the sender.

      - alert: UdpmonPathNeverTested
        expr: udpmon_path_state{state="no_data"} == 1
        for: 3h
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.sender }} to {{ $labels.receiver }} has no run in {{ $labels.series }}
          description: Check that the tests use this station list and this archive.

      - alert: UdpmonPathNotMeasured
        expr: udpmon_path_state{state="inconclusive"} == 1
        labels:
          severity: warning
        annotations:
          summary: >-
            The latest test of {{ $labels.sender }} to {{ $labels.receiver }} in
            {{ $labels.series }} says nothing of the path
          description: A host is down, busy, refusing or too slow. The run's page says which.

      - alert: UdpmonArchiveUnreadable
        expr: udpmon_archive_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The archive of udpmon runs cannot be read
          description: "'udpmon check --stations LIST' and the site's grid give the cause."

      - alert: UdpmonMetricsMissing
        expr: absent(udpmon_archive_up)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus has no udpmon metrics, so no path can raise an alert
          description: Check 'udpmon site' and its scrape job, or node_exporter's text file.

      # The age keeps a text file that is no longer rewritten from holding these two up for ever.
      - alert: UdpmonStationDark
        expr: |
          udpmon_watch_dark == 1
          and time() - udpmon_watch_last_run_timestamp_seconds < 86400
        labels:
          severity: critical
        annotations:
          summary: "Nothing is arriving at {{ $labels.receiver }} from {{ $labels.sender }}"
          description: "'udpmon watch' expects the station's stream. Call the station."

      - alert: UdpmonStreamFailing
        expr: |
          udpmon_watch_state{state="fail"} == 1
          and ignoring (state) udpmon_watch_dark == 0
          and ignoring (state) time() - udpmon_watch_last_run_timestamp_seconds < 86400
        labels:
          severity: critical
        annotations:
          summary: "The real stream from {{ $labels.sender }} to {{ $labels.receiver }} is failing"
          description: The run's page on the site gives the cause, such as loss or a wrong mode.
