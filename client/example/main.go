// Command example pays an invented invoice from the account that docs/quickstart.md opens.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"sluice/client"
)

func main() {
	if err := pay(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func pay(ctx context.Context) error {
	sluice, err := client.NewClientWithResponses(os.Getenv("SLUICE_URL"),
		client.WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
			r.Header.Set("Authorization", "Bearer "+os.Getenv("SLUICE_KEY"))
			return nil
		}))
	if err != nil {
		return err
	}
	sent, err := sluice.CreateTransferWithResponse(ctx, &client.CreateTransferParams{IdempotencyKey: new("invoice-1002")}, client.Request{
		Account: "bakery", Amount: 990, Currency: "EUR", Channel: client.RequestChannelAPI, Rail: client.RequestRailInstant,
		Payee: client.Payee{Name: "Example Bicycles GmbH", Iban: new("DE89370400440532013000")},
	})
	if err != nil {
		return err
	} else if sent.JSON202 == nil {
		return fmt.Errorf("%s: %s", sent.Status(), sent.Body)
	}
	ended, err := sluice.GetTransferWithResponse(ctx, sent.JSON202.ID, &client.GetTransferParams{Wait: new("20s")})
	if err != nil {
		return err
	} else if ended.JSON200 == nil {
		return fmt.Errorf("%s: %s", ended.Status(), ended.Body)
	}
	fmt.Println(ended.JSON200.ID, "is", ended.JSON200.Status)
	return nil
}
