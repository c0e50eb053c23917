// Package reads times the requests behind lists, statistics and the console, against a server that already has data:
//
//	SLUICE_URL=http://127.0.0.1:8080 SLUICE_KEY=sk_test_... go test ./tests/bench/reads -bench .
package reads

import (
	"io"
	"os"
	"testing"

	"sluice/shared/apiclient"
	"sluice/shared/payment"
)

func BenchmarkRead(b *testing.B) {
	client := &apiclient.Client{URL: os.Getenv("SLUICE_URL"), Key: os.Getenv("SLUICE_KEY")}
	var newest apiclient.List[payment.Transfer]
	if err := client.Get(b.Context(), "/v1/transfers?status=settled", &newest); err != nil || len(newest.Data) == 0 {
		b.Fatalf("set SLUICE_URL and SLUICE_KEY to a tenant with settled transfers (%v)", err)
	}
	t := newest.Data[0]
	for _, read := range [][2]string{
		{"transfers", "/v1/transfers"},
		{"by-account", "/v1/transfers?account=" + t.Account},
		{"by-status", "/v1/transfers?status=rejected"},
		{"by-gateway-reference", "/v1/transfers?gateway_reference=" + t.GatewayReference},
		{"timeline", apiclient.TransferPath(t.ID) + "/events"},
		{"accounts", "/v1/accounts"},
		{"statement", apiclient.AccountPath(t.Account) + "/statement"},
		{"events", "/v1/events"},
		{"statistics", "/v1/statistics?group_by=status"},
		{"statistics-by-day", "/v1/statistics?group_by=day,status"},
		{"holds", "/v1/holds"},
		{"status", "/v1/status"},
		{"reviews", "/v1/reviews"},
		{"exceptions", "/v1/exceptions"},
	} {
		b.Run(read[0], func(b *testing.B) {
			for b.Loop() {
				if err := client.Get(b.Context(), read[1], io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
