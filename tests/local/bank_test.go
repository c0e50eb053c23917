package local

import (
	"testing"

	"sluice/shared/tenant"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestWithTheReferenceBank(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"json", tenant.ISO20022} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			b := e2e.NewBank("bank", protocol)
			t.Cleanup(b.Close)
			e2e.RunWithBank(t, harness.Start(t, harness.Options(t, b.TenantFile(), "{id: acme, mode: sandbox}")).Target, b)
		})
	}
}
