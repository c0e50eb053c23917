# A callback cannot undo the built-in check's flag, and only the first counts.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
sanctions defers built-in=flags
    pending, funds untouched, deadline in 30s
clerk cancels
    refused: the transfer cannot be cancelled while it is under review
checks pass
    pending, funds untouched, deadline in 1h0m0s
sanctions passes by=callback round=2
    nothing changes
sanctions passes by=callback
    pending, funds untouched, logged, round 2 to balance
sanctions refuses RR04 by=callback
    nothing changes
balance holds
    review RR04, funds held, logged

# One that overtakes the step's own answer waits for it.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
sanctions passes by=callback
    pending, funds untouched, logged, deadline in 30s
sanctions refuses RR04 by=callback
    nothing changes
sanctions defers built-in=flags
    pending, funds untouched, deadline in 30s
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    review RR04, funds held, logged

# While one check is deferred, another's retry does not ask it again.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
entitlements defers
    pending, funds untouched, deadline in 30s
limits fails step_unavailable
    pending, funds untouched, deadline in 1s
wait 1s
    pending, funds untouched, round 2 to limits sanctions fraud
checks pass
    pending, funds untouched, deadline in 59m59s
entitlements refuses AG01 by=callback round=1
    rejected AG01, funds untouched, logged

# A rebuild keeps the wait. A callback after the deadline does nothing, even once the check is asked again.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
fraud defers
    pending, funds untouched, deadline in 30s
checks pass
    nothing changes
rebuild
    pending, funds untouched, logged, deadline in 0s
wait 1s
    pending, funds untouched, deadline in 59m59s
wait 1h
    stalled no_answer, funds untouched, logged
fraud passes by=callback round=1
    nothing changes
manager replays
    pending, funds untouched, logged, round 1002 to fraud
fraud defers
    pending, funds untouched, deadline in 1h0m0s
fraud passes by=callback round=1
    nothing changes
fraud passes by=callback
    pending, funds untouched, logged, round 1003 to balance

# A return may overtake the outside ledger's capture.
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
gateway returned AC04 amount=60
    submitted AC04, funds held, logged, round 5 to balance
balance books round=4
    nothing changes
balance books
    returned AC04, funds refunded, logged
