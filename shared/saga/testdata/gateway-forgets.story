# Past the gateway's memory for keys, "never received" proves nothing, so a person decides.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, round 3 to gateway
gateway claims
    submitted, funds held, logged, deadline in 30s
wait 25h
    submitted, funds held, round 4 to gateway
gateway never-received
    stalled outcome_unknown, funds held, logged
clerk cancels
    refused: the transfer has gone to the gateway
manager resolves rejected
    submitted, funds held, logged, round 5 to gateway

# The gateway is asked once more. Only if it cannot say does the ruling apply.
gateway never-received
    rejected NARR, funds released, logged
gateway claims
    nothing changes

# If it then says that it paid, the books stay as they are and a person is told.
gateway paid
    rejected NARR contradiction, funds released, logged
manager replays
    refused: only a stalled transfer can be replayed, and a contradiction must be resolved instead
manager resolves
    rejected NARR, funds released, logged
