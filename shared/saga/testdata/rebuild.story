# After a rebuild, whatever was ever submitted is asked about before it is sent.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, round 3 to gateway
gateway claims
    submitted, funds held, logged, deadline in 30s
gateway busy gateway_refused
    submitted, funds held, deadline in 1s
rebuild
    submitted, funds held, logged, deadline in 0s
wait 0s
    submitted, funds held, round 1004 to gateway
gateway claims
    nothing changes
gateway paid
    settled, funds captured, logged
