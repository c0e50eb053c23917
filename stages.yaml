# One entry for each deployment: `cdk deploy --all -c stage=NAME`. docs/deploy.md lists every setting.
stages:
  dev:
    tenant_request_rate: 1000 # the sample acme's throttle is for load tests of the embedded server
    archive: {retention_days: 1}

  staging:
    # account: "111111111111"
    # region: us-east-1
    sandbox_only: true
    tenant_request_rate: 1000
    api_concurrency: 200
    archive: {retention_days: 1}

  production:
    # account: "222222222222"
    # region: us-east-1
    dax: true
    waf: true
    api_concurrency: 200

  local:
    localstack: true
    tenant_request_rate: 1000
    archive: {retention_days: 1}

# `cdk deploy -c pipeline=true` needs this section, and the account and region of staging and production.
# pipeline:
#   account: "333333333333"
#   region: us-east-1
#   repository: your-organisation/sluice
#   branch: main
#   connection_arn: arn:aws:codeconnections:us-east-1:333333333333:connection/...
