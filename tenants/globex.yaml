# yaml-language-server: $schema=schema.json
# An invented US fintech that pays suppliers in dollars and euros. It keeps the default fraud rules.
id: globex
name: Globex Payments
mode: sandbox # with no gateway, the built-in simulator pays
time_zone: America/New_York

lanes: 2
throttle: {rate: 500, burst: 1000}
concurrency: {default: 8, gateway: 4}

# Per account, in cents. All that match a transfer apply, and other currencies are refused.
limits:
  - {currency: USD, per_transfer: 25_000_000, daily: 100_000_000, monthly: 1_000_000_000} # 250,000 USD a transfer
  - {currency: USD, rail: instant, per_transfer: 2_500_000} # 25,000 USD
  - {currency: EUR, per_transfer: 10_000_000, daily: 50_000_000} # 100,000 EUR a transfer

sanctions:
  cleared_for: 30d # a cleared false positive is reviewed again after this long
