# A hold that arrives after a cancel reserves nothing.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
clerk cancels
    cancelled CUST, funds untouched, logged
balance holds
    nothing changes
clerk cancels
    nothing changes

# Until the gateway step has claimed it, a held transfer can be cancelled, and is then never claimed.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, round 3 to gateway
clerk cancels
    cancelled CUST, funds released, logged
gateway claims
    nothing changes

# A scheduled transfer is checked on its day.
submit in=48h
    scheduled, funds untouched, logged, deadline in 48h0m0s
wait 47h
    nothing changes
wait 1h
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
