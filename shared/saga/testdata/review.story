# A match parks the transfer, funds held, for two people other than the submitter.
submit
    pending, funds untouched, logged, round 1 to entitlements limits sanctions fraud
sanctions flags RR04
    pending, funds untouched, deadline in 30s
checks pass
    pending, funds untouched, round 2 to balance
balance holds
    review RR04, funds held, logged
clerk cancels
    refused: the transfer cannot be cancelled while it is under review
clerk approves
    refused: whoever submitted a transfer, or issued the key that did, cannot approve it
first-reviewer approves
    review RR04, funds held, logged
first-reviewer approves
    refused: you have approved this already; the second approval must be another person's
second-reviewer approves
    pending, funds held, logged, round 3 to gateway

# The lists changed meanwhile. The old "clear" cannot answer the new screening.
gateway rescreens
    pending, funds held, round 4 to sanctions
sanctions passes round=1
    nothing changes
sanctions flags RR04
    review RR04, funds held, logged

# Blocked funds come back only on two people's word.
first-reviewer blocks
    blocked RR04, funds frozen, logged
first-reviewer releases
    blocked RR04, funds frozen, logged
second-reviewer releases
    blocked RR04, funds thawed, logged
