# Time in a backlog uses no attempts.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, round 3 to gateway
wait 30s queue=busy
    pending, funds held, deadline in 32s
wait 2m queue=busy
    pending, funds held, deadline in 1m4s

# Nor does a pause.
gateway parks paused
    pending, funds held, parked
wait 72h
    nothing changes
resume
    pending, funds held, round 4 to gateway

# Silence does. The transfer stalls in plain sight, and keeps its hold.
wait 30s
    pending, funds held, round 5 to gateway
wait 30s
    pending, funds held, round 6 to gateway
wait 30s
    pending, funds held, round 7 to gateway
wait 30s
    pending, funds held, round 8 to gateway
wait 30s
    pending, funds held, round 9 to gateway
wait 30s
    pending, funds held, round 10 to gateway
wait 30s
    pending, funds held, round 11 to gateway
wait 30s
    stalled no_answer, funds held, logged
wait 1h
    nothing changes
manager replays
    pending, funds held, logged, round 12 to gateway
gateway claims
    submitted, funds held, logged, deadline in 30s
gateway paid
    settled, funds captured, logged
