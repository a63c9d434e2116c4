reports:
  -
    id: 'vlbi-udpmon_1'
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
  -
    id: 'vlbi-udpmon_2'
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
