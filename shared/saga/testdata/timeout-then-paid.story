# The gateway pays, and its answer is lost. It is asked, and never sent the payment again.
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
clerk cancels
    refused: the transfer has gone to the gateway
wait 1s
    submitted, funds held, round 4 to gateway
gateway claims
    nothing changes
gateway paid
    settled, funds captured, logged
