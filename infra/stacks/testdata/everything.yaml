# Invented accounts, with every setting switched on in production.
stages:
  staging: {account: "111111111111", region: us-east-1, sandbox_only: true, tenant_request_rate: 1000}
  production:
    account: "222222222222"
    region: eu-west-1
    api_concurrency: 200
    tenant_request_rate: 2000
    stream: provisioned
    table: provisioned
    transfers_per_second: 500
    dax: true
    fixed_egress: true
    waf: true
    domain:
      name: pay.example.com
      certificate_arn: arn:aws:acm:eu-west-1:222222222222:certificate/00000000-0000-0000-0000-000000000000
      hosted_zone_id: Z000000000000
    archive: {lock: compliance, retention_days: 2557}
    standby_region: eu-central-1
    alarm_email: payments@example.com
    runbook_url: https://wiki.example.com/runbook
    otlp_endpoint: https://otel.example.com
pipeline:
  account: "333333333333"
  region: us-east-1
  repository: example/sluice
  connection_arn: arn:aws:codeconnections:us-east-1:333333333333:connection/00000000-0000-0000-0000-000000000000
