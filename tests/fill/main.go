// Command fill runs invented transfers through a data folder, to measure rebuild and verify against.
//
//	go run ./tests/fill -transfers 1000000 -data DIR -tenants tenants
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"strconv"

	"sluice/cmd/sluice/server"
	"sluice/shared/ledger"
	"sluice/shared/platform/embedded"
	"sluice/shared/store"
	"sluice/tests/e2e"
)

const (
	tenantID = "acme"
	accounts = 1000
	batch    = 2000
)

func main() {
	transfers := flag.Int("transfers", 100_000, "how many")
	data := flag.String("data", "sluice-data", "a new data folder")
	tenants := flag.String("tenants", "tenants", "the sample tenants")
	flag.Parse()
	ctx := context.Background()
	s, err := server.Start(ctx, server.Options{Options: embedded.Options{Dir: *data}, TenantsDir: *tenants})
	if err == nil {
		err = errors.Join(fill(ctx, s, *transfers), s.Stop())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func account(n int) string { return fmt.Sprintf("account-%03d", n%accounts) }

func fill(ctx context.Context, s *server.Server, transfers int) error {
	settings, err := s.Store.Tenants.Get(ctx, tenantID)
	for n := 0; err == nil && n < accounts; n++ {
		err = s.Store.OpenAccount(ctx, &ledger.Account{ID: account(n), Tenant: tenantID, Currency: "EUR"}, ledger.Holder{Name: "Example Bakery"}, nil)
		if err == nil {
			_, _, err = s.Store.Move(ctx, tenantID, account(n), account(n), 1_000_000_000)
		}
	}
	for sent := 0; err == nil && sent < transfers; {
		var submissions []store.Submission
		for ; len(submissions) < batch && sent < transfers; sent++ {
			submissions = append(submissions, store.Submission{Request: e2e.Request(account(sent), int64(100+sent%997)), Key: strconv.Itoa(sent)})
		}
		accepted := s.Store.Accept(ctx, settings, submissions...)
		for i := 0; err == nil && i < len(accepted); i++ {
			if err = accepted[i].Err; err == nil {
				_, err = s.Store.AwaitRest(ctx, tenantID, accepted[i].Transfer.ID)
			}
		}
	}
	if err != nil {
		return err
	}
	return s.Engine.Drain(ctx)
}
