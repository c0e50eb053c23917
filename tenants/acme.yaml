# yaml-language-server: $schema=schema.json
# An invented retail bank in the euro area. Every key is described in docs/tenants.md.
id: acme
name: Acme Bank
mode: sandbox # with no gateway, the built-in simulator pays
time_zone: Europe/Berlin # where the days and months of its limits begin

lanes: 4
throttle: {rate: 50000, burst: 100000} # API requests a second; high enough for a load test
concurrency: {default: 8}

# Per account, in cents. All that match a transfer apply, and other currencies are refused.
limits:
  - {currency: EUR, per_transfer: 100_000_000, daily: 50_000_000_000} # 1 million and 500 million EUR
  - {currency: EUR, channel: mobile, rail: instant, per_transfer: 100000, daily: 500000} # 1,000 and 5,000 EUR

# These replace the default rules. See docs/fraud.md.
fraud:
  rules:
    - name: large-first-payment
      when: new_payee && amount > 500000 && count_1h > 3
      action: review
    - name: mobile-wire-to-new-payee
      when: channel == "mobile" && rail == "wire" && new_payee && amount > 200000
      action: reject
    - name: far-above-habit
      when: new_payee && major >= 2000 && usual_amount > 0 && amount / 20 >= usual_amount
      action: shadow # on trial: reported, and the transfer goes on
