# The checks answer in any order. Repeats and stragglers change nothing.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
fraud passes
    pending, funds untouched, deadline in 30s
limits passes
    pending, funds untouched, deadline in 30s
fraud passes
    nothing changes
entitlements passes
    pending, funds untouched, deadline in 30s
sanctions passes
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, round 3 to gateway
balance holds round=2
    nothing changes
gateway claims
    submitted, funds held, logged, deadline in 30s
clerk cancels
    refused: the transfer has gone to the gateway
gateway paid
    settled, funds captured, logged
gateway paid
    nothing changes
sanctions flags RR04 round=1
    nothing changes
wait 1h
    nothing changes

# Days later, part of it comes back.
gateway returned AC04 amount=101
    refused: a return cannot exceed the transfer's amount
gateway returned AC04 amount=90
    returned AC04, funds refunded, logged
gateway returned AC04 amount=90
    nothing changes
