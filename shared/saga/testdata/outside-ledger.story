# With the tenant's own ledger, an outcome shows only once the ledger agrees.
submit ledger=outside
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, deadline in 30s
balance confirms-hold
    pending, funds held, logged, round 3 to gateway
gateway claims
    submitted, funds held, logged, deadline in 30s
gateway paid
    submitted, funds held, logged, round 4 to balance
balance books
    settled, funds captured, logged

# A cancel while the hold is on its way waits for the release, which fences that hold.
submit ledger=outside
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, deadline in 30s
clerk cancels
    pending CUST, funds held, logged, round 3 to balance
balance confirms-hold round=2
    nothing changes
balance books
    cancelled CUST, funds released, logged

# A refused hold gives the allowance back.
submit ledger=outside
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, deadline in 30s
balance refuses-hold AM04
    rejected AM04, funds released, logged
