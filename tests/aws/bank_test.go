//go:build localstack

package aws_test

import (
	"testing"

	"sluice/tests/e2e"
)

func TestWithTheReferenceBank(t *testing.T) {
	t.Parallel()
	e2e.RunWithBank(t, stage.Target, stage.bank)
}
