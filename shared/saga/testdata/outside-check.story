# A check that will call back is waited for. Silence never passes.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
entitlements passes
    pending, funds untouched, deadline in 30s
limits passes
    pending, funds untouched, deadline in 30s
sanctions passes
    pending, funds untouched, deadline in 30s
fraud defers
    pending, funds untouched, deadline in 1h0m0s
wait 59m
    nothing changes
wait 1m
    stalled no_answer, funds untouched, logged
manager replays
    pending, funds untouched, logged, round 2 to fraud
fraud fails step_unavailable
    pending, funds untouched, deadline in 1s
wait 1s
    pending, funds untouched, round 3 to fraud
fraud passes
    pending, funds untouched, round 4 to balance
