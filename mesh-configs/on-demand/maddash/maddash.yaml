database: '/var/lib/maddash/'
serverHost: 'localhost'
http:
  port: 8881
groupMembers:
  -
    id: 'on-demand-circuits_jive'
    label: 'JIVE'
    map:
      default:
        address: 'ps.jive.example.net'
        data: '198.51.100.1'
  -
    id: 'on-demand-circuits_jodrell-bank'
    label: 'Jodrell Bank'
    map:
      default:
        address: 'ps.jodrell.example.net'
        data: '192.0.2.13'
  -
    id: 'on-demand-circuits_metsahovi'
    label: 'Metsähovi'
    map:
      default:
        address: 'ps.metsahovi.example.net'
        data: '192.0.2.15'
  -
    id: 'on-demand-circuits_onsala'
    label: 'Onsala'
    map:
      default:
        address: 'ps.onsala.example.net'
        data: '192.0.2.17'
groups:
  on-demand-circuits_VDIF_8000-1024-16-2-row:
    - 'on-demand-circuits_jodrell-bank'
    - 'on-demand-circuits_metsahovi'
    - 'on-demand-circuits_onsala'
  on-demand-circuits_VDIF_8000-1024-16-2-col:
    - 'on-demand-circuits_jive'
    - 'on-demand-circuits_onsala'
  on-demand-circuits_VDIF_8000-2048-16-2-row:
    - 'on-demand-circuits_jodrell-bank'
    - 'on-demand-circuits_onsala'
  on-demand-circuits_VDIF_8000-2048-16-2-col:
    - 'on-demand-circuits_jive'
    - 'on-demand-circuits_onsala'
checks:
  on-demand-circuits_VDIF_8000-1024-16-2-Current-verdict:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT5400S --metric verdict'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-1024-16-2'
  on-demand-circuits_VDIF_8000-1024-16-2-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT5400S --metric loss'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-1024-16-2'
  on-demand-circuits_VDIF_8000-1024-16-2-Wire-rate:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT5400S --metric wire-rate'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-1024-16-2'
  on-demand-circuits_VDIF_8000-1024-16-2-Reordering:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT5400S --metric reordering'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-1024-16-2'
  on-demand-circuits_VDIF_8000-1024-16-2-Jitter:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT5400S --metric jitter'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-1024-16-2'
  on-demand-circuits_VDIF_8000-2048-16-2-Current-verdict:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT5400S --metric verdict'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-2048-16-2'
  on-demand-circuits_VDIF_8000-2048-16-2-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT5400S --metric loss'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-2048-16-2'
  on-demand-circuits_VDIF_8000-2048-16-2-Wire-rate:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT5400S --metric wire-rate'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-2048-16-2'
  on-demand-circuits_VDIF_8000-2048-16-2-Reordering:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT5400S --metric reordering'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-2048-16-2'
  on-demand-circuits_VDIF_8000-2048-16-2-Jitter:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 300
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT5400S --metric jitter'
      maUrl:
        default: 'https://archive.example.net/opensearch'
      graphUrl: 'https://archive.example.net/grafana/d/udpmon-pair-on-demand-circuits?var-sender=%row.map.data&var-receiver=%col.map.data&var-series=VDIF_8000-2048-16-2'
grids:
  -
    name: 'On-demand circuits - VDIF_8000-1024-16-2 - Current verdict'
    rows: 'on-demand-circuits_VDIF_8000-1024-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-1024-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-1024-16-2-Current-verdict'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    excludeChecks:
      on-demand-circuits_metsahovi:
        - 'on-demand-circuits_onsala'
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Carries the mode'
      warning: 'Marginal'
      critical: 'Does not carry the mode'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'On-demand circuits - VDIF_8000-1024-16-2 - Loss'
    rows: 'on-demand-circuits_VDIF_8000-1024-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-1024-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-1024-16-2-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    excludeChecks:
      on-demand-circuits_metsahovi:
        - 'on-demand-circuits_onsala'
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to loss-warn'
      warning: 'Over loss-warn'
      critical: 'Over loss-fail'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'On-demand circuits - VDIF_8000-1024-16-2 - Wire rate'
    rows: 'on-demand-circuits_VDIF_8000-1024-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-1024-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-1024-16-2-Wire-rate'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    excludeChecks:
      on-demand-circuits_metsahovi:
        - 'on-demand-circuits_onsala'
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Short of the mode by up to 0.2 %'
      warning: 'Over 0.2 %'
      critical: 'Over 1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'On-demand circuits - VDIF_8000-1024-16-2 - Reordering'
    rows: 'on-demand-circuits_VDIF_8000-1024-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-1024-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-1024-16-2-Reordering'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    excludeChecks:
      on-demand-circuits_metsahovi:
        - 'on-demand-circuits_onsala'
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Reordered by up to 100 places'
      warning: 'Over 100 places'
      critical: 'Over 1000 places'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'On-demand circuits - VDIF_8000-1024-16-2 - Jitter'
    rows: 'on-demand-circuits_VDIF_8000-1024-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-1024-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-1024-16-2-Jitter'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    excludeChecks:
      on-demand-circuits_metsahovi:
        - 'on-demand-circuits_onsala'
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Delay varies by up to 10 ms'
      warning: 'Over 10 ms'
      critical: 'Over 100 ms'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'On-demand circuits - VDIF_8000-2048-16-2 - Current verdict'
    rows: 'on-demand-circuits_VDIF_8000-2048-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-2048-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-2048-16-2-Current-verdict'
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
    name: 'On-demand circuits - VDIF_8000-2048-16-2 - Loss'
    rows: 'on-demand-circuits_VDIF_8000-2048-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-2048-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-2048-16-2-Loss'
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
    name: 'On-demand circuits - VDIF_8000-2048-16-2 - Wire rate'
    rows: 'on-demand-circuits_VDIF_8000-2048-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-2048-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-2048-16-2-Wire-rate'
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
    name: 'On-demand circuits - VDIF_8000-2048-16-2 - Reordering'
    rows: 'on-demand-circuits_VDIF_8000-2048-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-2048-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-2048-16-2-Reordering'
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
    name: 'On-demand circuits - VDIF_8000-2048-16-2 - Jitter'
    rows: 'on-demand-circuits_VDIF_8000-2048-16-2-row'
    columns: 'on-demand-circuits_VDIF_8000-2048-16-2-col'
    checks:
      - 'on-demand-circuits_VDIF_8000-2048-16-2-Jitter'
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
dashboards:
  -
    name: 'On-demand circuits'
    grids:
      -
        name: 'On-demand circuits - VDIF_8000-1024-16-2 - Current verdict'
      -
        name: 'On-demand circuits - VDIF_8000-1024-16-2 - Loss'
      -
        name: 'On-demand circuits - VDIF_8000-1024-16-2 - Wire rate'
      -
        name: 'On-demand circuits - VDIF_8000-1024-16-2 - Reordering'
      -
        name: 'On-demand circuits - VDIF_8000-1024-16-2 - Jitter'
      -
        name: 'On-demand circuits - VDIF_8000-2048-16-2 - Current verdict'
      -
        name: 'On-demand circuits - VDIF_8000-2048-16-2 - Loss'
      -
        name: 'On-demand circuits - VDIF_8000-2048-16-2 - Wire rate'
      -
        name: 'On-demand circuits - VDIF_8000-2048-16-2 - Reordering'
      -
        name: 'On-demand circuits - VDIF_8000-2048-16-2 - Jitter'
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
