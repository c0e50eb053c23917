# Of several refusals, the first in the order entitlements, limits, sanctions, fraud is reported.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
fraud refuses FRAD
    pending FRAD, funds untouched, deadline in 30s
limits refuses AM02
    pending AM02, funds untouched, deadline in 30s
entitlements passes
    rejected AM02, funds untouched, logged

# A refused hold stays refused, even if funds arrive before the command is delivered again.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance declines AM04
    rejected AM04, funds untouched, logged
balance holds round=2
    nothing changes

# The gateway's refusal gives the money back.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    pending, funds held, logged, round 3 to gateway
gateway claims
    submitted, funds held, logged, deadline in 30s
gateway rejected AC04
    rejected AC04, funds released, logged
