# "Never received" counts only once the first call must be over.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, round 3 to gateway
gateway claims
    submitted, funds held, logged, deadline in 30s
gateway times-out
    submitted, funds held, deadline in 1s
wait 1s
    submitted, funds held, round 4 to gateway
gateway never-received
    submitted, funds held, deadline in 8s
gateway claims
    nothing changes
wait 9s
    submitted, funds held, round 5 to gateway
gateway never-received
    submitted, funds held, round 6 to gateway
gateway claims
    submitted, funds held, logged, deadline in 30s

# A late 429 to the first call says nothing of the second.
gateway busy gateway_refused claim=1
    nothing changes
gateway paid
    settled, funds captured, logged
