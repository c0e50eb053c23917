package main

// bug is a wrong edit to one file: its one occurrence of right becomes wrong.
type bug struct{ name, file, right, wrong string }

var bugs = []bug{
	{
		"claim-not-logged", "shared/saga/gateway.go",
		`r.fact(WasSubmitted, Gateway, "")`, `r.note(WasSubmitted, Gateway, "")`,
	},
	{
		"resend-without-asking", "shared/gateway/http.go",
		"err == nil && reply.Status == http.StatusTooManyRequests", "err != nil || reply.Status == http.StatusTooManyRequests",
	},
	{
		"resend-while-in-flight", "shared/saga/gateway.go",
		"case in.At <= r.claimOver():", "case false:",
	},
	{
		"resend-after-gateway-forgot", "shared/saga/gateway.go",
		">= in.Memory", ">= 10_000*in.Memory",
	},
	{
		"claim-fence-removed", "shared/saga/gateway.go",
		"!r.Awaits(Gateway, r.in.Round) || r.InDoubt() || r.Stall", "r.InDoubt() || r.Stall",
	},
	{
		"cancel-after-claim", "shared/saga/people.go",
		"case r.Claims > 0:", "case r.Known:",
	},
	{
		"hold-ignores-account-version", "shared/store/book.go",
		"return append(tx, b.write)", "b.write.Expect = port.AnyVersion\n\treturn append(tx, b.write)",
	},
	{
		"failed-check-passes", "shared/step/step.go",
		"saga.Input{Kind: saga.Failed,", "saga.Input{Kind: saga.Checked, Verdict: saga.Pass,",
	},
	{
		"stale-screening-taken-as-fresh", "shared/saga/checks.go",
		"r.ListVersion, r.ScreenedAt = in.ListVersion, in.At", "r.ListVersion, r.ScreenedAt = in.ListVersion, r.now",
	},
	{
		"outcome-not-owed", "shared/store/apply.go",
		"case !AtRest(u.t) || !a.needsFact(u):", "case true:",
	},
}
