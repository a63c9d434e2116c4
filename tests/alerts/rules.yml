# For 'promtool test rules'. Each series has a value a minute, and _ is a scrape without it.
rule_files: [../../src/udpmon/alerts/rules.yml]
evaluation_interval: 1m

tests:
  - name: A failure outlasts an unreadable archive, and ends with a pass
    interval: 1m
    input_series:
      - {series: 'udpmon_archive_up{job="j"}', values: 1 1 1 0x19 1 1}
      - series: udpmon_path_failing{job="j",sender="On",receiver="JIVE",series="M"}
        values: 0 1 1 stale _x19 1 0
    alert_rule_test:
      - {eval_time: 0m, alertname: UdpmonPathFailing}
      - eval_time: 1m
        alertname: UdpmonPathFailing
        exp_alerts: &failing
          - exp_labels: {severity: critical, job: j, sender: "On", receiver: JIVE, series: M}
            exp_annotations:
              summary: On to JIVE fails in M
              description: "'udpmon why' says since when, and what changed."
      - {eval_time: 20m, alertname: UdpmonPathFailing, exp_alerts: *failing}
      - {eval_time: 23m, alertname: UdpmonPathFailing, exp_alerts: *failing}
      - {eval_time: 24m, alertname: UdpmonPathFailing}
      - {eval_time: 3m, alertname: UdpmonArchiveUnreadable}
      - eval_time: 5m
        alertname: UdpmonArchiveUnreadable
        exp_alerts:
          - exp_labels: {severity: critical, job: j}
            exp_annotations:
              summary: The archive of udpmon runs cannot be read
              description: "'udpmon check --stations LIST' and the site's grid give the cause."
      - {eval_time: 23m, alertname: UdpmonArchiveUnreadable}

  - name: A path that leaves the list stops failing
    interval: 1m
    input_series:
      - {series: udpmon_archive_up, values: 1x3}
      - {series: 'udpmon_path_failing{sender="On"}', values: 1 1 stale}
    alert_rule_test:
      - {eval_time: 3m, alertname: UdpmonPathFailing}

  - name: Each mesh has its own limit of age, even in a text file that never changes
    interval: 1m
    input_series:
      - {series: 'udpmon_max_age_seconds{mesh="a"}', values: 180x10}
      - {series: 'udpmon_max_age_seconds{mesh="b"}', values: 10800x10}
      - {series: 'udpmon_path_last_run_timestamp_seconds{mesh="a"}', values: 0x10}
      - {series: 'udpmon_path_last_run_timestamp_seconds{mesh="b"}', values: 0x10}
    promql_expr_test:
      - {eval_time: 3m, expr: &firing 'count by (alertname, mesh, sender) (ALERTS{alertstate="firing", alertname!~".*Missing"})'}
      - eval_time: 4m
        expr: *firing
        exp_samples: [{labels: '{alertname="UdpmonPathStale",mesh="a"}', value: 1}]

  - name: A dead host is told at once, and a path with no run after the first rounds
    interval: 1m
    input_series:
      - {series: 'udpmon_path_state{sender="dead",state="inconclusive"}', values: 1 1 0x200}
      - {series: 'udpmon_path_state{sender="new",state="no_data"}', values: 1x200}
      - {series: 'udpmon_path_state{sender="resting",state="idle"}', values: 1x200}
    promql_expr_test:
      - eval_time: 1m
        expr: *firing
        exp_samples: [{labels: '{alertname="UdpmonPathNotMeasured",sender="dead"}', value: 1}]
      - eval_time: 181m
        expr: *firing
        exp_samples: [{labels: '{alertname="UdpmonPathNeverTested",sender="new"}', value: 1}]

  - name: A dark station and a lossy one have an alert each
    interval: 1m
    input_series:
      - {series: 'udpmon_watch_dark{sender="dark"}', values: 1 1 0}
      - {series: 'udpmon_watch_state{sender="dark",state="fail"}', values: 1 1 0}
      - {series: 'udpmon_watch_last_run_timestamp_seconds{sender="dark"}', values: 0x2}
      - {series: 'udpmon_watch_dark{sender="lossy"}', values: 0x2}
      - {series: 'udpmon_watch_state{sender="lossy",state="fail"}', values: 1 1 0}
      - {series: 'udpmon_watch_last_run_timestamp_seconds{sender="lossy"}', values: 0x2}
    promql_expr_test:
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="UdpmonStationDark",sender="dark"}', value: 1}
          - {labels: '{alertname="UdpmonStreamFailing",sender="lossy"}', value: 1}
      - {eval_time: 2m, expr: *firing}

  - name: A site that is down is told
    interval: 1m
    input_series:
      - {series: udpmon_archive_up, values: 1 1 stale}
    promql_expr_test:
      - {eval_time: 6m, expr: &missing 'count(ALERTS{alertstate="firing",alertname="UdpmonMetricsMissing"})'}
      - {eval_time: 8m, expr: *missing, exp_samples: [{labels: "{}", value: 1}]}
