# yaml-language-server: $schema=schema.json
# An invented small business. It lists no limits, so it may pay any amount in any currency.
id: initech
name: Initech Payroll
mode: sandbox # with no gateway, the built-in simulator pays
time_zone: Europe/London

isolation: pooled # shares its queues with the other tenants of its tier
tier: small
