database: '/var/lib/maddash/'
serverHost: 'localhost'
http:
  port: 8881
groupMembers:
  -
    id: 'pair_onsala'
    label: 'Onsala'
    map:
      default:
        address: 'ps.onsala.example.net'
        data: 'ps.onsala.example.net'
  -
    id: 'pair_jive'
    label: 'JIVE'
    map:
      default:
        address: 'ps.jive.example.net'
        data: 'ps.jive.example.net'
groups:
  pair_VDIF_8000-1024-16-2-row:
    - 'pair_onsala'
  pair_VDIF_8000-1024-16-2-col:
    - 'pair_jive'
  pair_latency-row:
    - 'pair_onsala'
  pair_latency-col:
    - 'pair_jive'
  pair_latency-back-row:
    - 'pair_jive'
  pair_latency-back-col:
    - 'pair_onsala'
  pair_trace-row:
    - 'pair_onsala'
  pair_trace-col:
    - 'pair_jive'
  pair_trace-back-row:
    - 'pair_jive'
  pair_trace-back-col:
    - 'pair_onsala'
checks:
  pair_VDIF_8000-1024-16-2-Current-verdict:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric verdict'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl&reverseurl=%maUrl'
  pair_VDIF_8000-1024-16-2-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric loss'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl&reverseurl=%maUrl'
  pair_VDIF_8000-1024-16-2-Wire-rate:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric wire-rate'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl&reverseurl=%maUrl'
  pair_VDIF_8000-1024-16-2-Reordering:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric reordering'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl&reverseurl=%maUrl'
  pair_VDIF_8000-1024-16-2-Jitter:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric jitter'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl&reverseurl=%maUrl'
  pair_latency-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Loss'
    description: "Loss, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_loss.pl -w 0.001 -c 0.1 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl'
  pair_latency-back-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Loss'
    description: "Loss, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_loss.pl -w 0.001 -c 0.1 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl'
  pair_trace-Path-count:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Path count'
    description: "Path count, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_traceroute.pl -w :1 -c :2 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-traceroute-viewer/index.cgi?mahost=%maUrl&stime=yesterday&etime=now'
  pair_trace-back-Path-count:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Path count'
    description: "Path count, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_traceroute.pl -w :1 -c :2 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-traceroute-viewer/index.cgi?mahost=%maUrl&stime=yesterday&etime=now'
grids:
  -
    name: 'Pair - VDIF_8000-1024-16-2 - Current verdict'
    rows: 'pair_VDIF_8000-1024-16-2-row'
    columns: 'pair_VDIF_8000-1024-16-2-col'
    checks:
      - 'pair_VDIF_8000-1024-16-2-Current-verdict'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Carries the mode'
      warning: 'Marginal'
      critical: 'Does not carry the mode'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - VDIF_8000-1024-16-2 - Loss'
    rows: 'pair_VDIF_8000-1024-16-2-row'
    columns: 'pair_VDIF_8000-1024-16-2-col'
    checks:
      - 'pair_VDIF_8000-1024-16-2-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to loss-warn'
      warning: 'Over loss-warn'
      critical: 'Over loss-fail'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - VDIF_8000-1024-16-2 - Wire rate'
    rows: 'pair_VDIF_8000-1024-16-2-row'
    columns: 'pair_VDIF_8000-1024-16-2-col'
    checks:
      - 'pair_VDIF_8000-1024-16-2-Wire-rate'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Short of the mode by up to 0.2 %'
      warning: 'Over 0.2 %'
      critical: 'Over 1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - VDIF_8000-1024-16-2 - Reordering'
    rows: 'pair_VDIF_8000-1024-16-2-row'
    columns: 'pair_VDIF_8000-1024-16-2-col'
    checks:
      - 'pair_VDIF_8000-1024-16-2-Reordering'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Reordered by up to 100 places'
      warning: 'Over 100 places'
      critical: 'Over 1000 places'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - VDIF_8000-1024-16-2 - Jitter'
    rows: 'pair_VDIF_8000-1024-16-2-row'
    columns: 'pair_VDIF_8000-1024-16-2-col'
    checks:
      - 'pair_VDIF_8000-1024-16-2-Jitter'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Delay varies by up to 10 ms'
      warning: 'Over 10 ms'
      critical: 'Over 100 ms'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - One-way to correlator - Loss'
    rows: 'pair_latency-row'
    columns: 'pair_latency-col'
    checks:
      - 'pair_latency-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to 0.001 %'
      warning: 'Over 0.001 %'
      critical: 'Over 0.1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - One-way from correlator - Loss'
    rows: 'pair_latency-back-row'
    columns: 'pair_latency-back-col'
    checks:
      - 'pair_latency-back-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to 0.001 %'
      warning: 'Over 0.001 %'
      critical: 'Over 0.1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - Route to correlator - Path count'
    rows: 'pair_trace-row'
    columns: 'pair_trace-col'
    checks:
      - 'pair_trace-Path-count'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'One route'
      warning: 'Two routes'
      critical: 'More routes'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'Pair - Route from correlator - Path count'
    rows: 'pair_trace-back-row'
    columns: 'pair_trace-back-col'
    checks:
      - 'pair_trace-back-Path-count'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'One route'
      warning: 'Two routes'
      critical: 'More routes'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
dashboards:
  -
    name: 'Pair'
    grids:
      -
        name: 'Pair - VDIF_8000-1024-16-2 - Current verdict'
      -
        name: 'Pair - VDIF_8000-1024-16-2 - Loss'
      -
        name: 'Pair - VDIF_8000-1024-16-2 - Wire rate'
      -
        name: 'Pair - VDIF_8000-1024-16-2 - Reordering'
      -
        name: 'Pair - VDIF_8000-1024-16-2 - Jitter'
      -
        name: 'Pair - One-way to correlator - Loss'
      -
        name: 'Pair - One-way from correlator - Loss'
      -
        name: 'Pair - Route to correlator - Path count'
      -
        name: 'Pair - Route from correlator - Path count'
reports:
  -
    id: 'vlbi-udpmon'
    rule:
      type: 'forEachSite'
      rule:
        type: 'matchFirst'
        rules:
          -
            type: 'rule'
            selector:
              type: 'site'
            match:
              type: 'statusThreshold'
              status: 2
              threshold: 0.0001
            problem:
              severity: 2
              category: 'PERFORMANCE'
              message: 'A path fails'
          -
            type: 'rule'
            selector:
              type: 'site'
            match:
              type: 'statusThreshold'
              status: 3
              threshold: 0.0001
            problem:
              severity: 3
              category: 'CONFIGURATION'
              message: 'A path has no recent, conclusive run'
          -
            type: 'rule'
            selector:
              type: 'site'
            match:
              type: 'statusThreshold'
              status: 1
              threshold: 0.0001
            problem:
              severity: 1
              category: 'PERFORMANCE'
              message: 'A path is marginal'
