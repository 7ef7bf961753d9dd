requests:
  - { name: apiserver_request_total, type: counter, labels: [code, resource, verb] }
  - { name: apiserver_request_duration_seconds, type: histogram, labels: [resource, verb] }
