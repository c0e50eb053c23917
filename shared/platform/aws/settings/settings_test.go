package settings_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"sluice/shared/platform/aws/internal/fake"
	"sluice/shared/platform/aws/names"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/port"
	"sluice/shared/tenant"
)

func parameter(t *testing.T, id string, lanes int) fake.Object {
	value, err := names.EncodeSettings(&tenant.Settings{ID: id, Mode: tenant.Sandbox, Lanes: lanes})
	if err != nil {
		t.Fatal(err)
	}
	return fake.Object{"Name": "/sluice/test/tenants/" + id, "Value": value}
}

func TestSettingsFollowTheParameterAndOutliveItsFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reply any
		tenants := fake.Platform(settings.Attach, func(string, struct{}) any { return reply }).Tenants
		holding := func(id string, lanes int) fake.Object { return fake.Object{"Parameter": parameter(t, id, lanes)} }
		missing, throttled := fake.Fault{Code: "ParameterNotFound"}, fake.Fault{Code: "ThrottlingException"}

		for _, step := range []struct {
			what     string
			after    time.Duration
			reply    any
			lanes    int // 0: an error
			notFound bool
		}{
			{"an outage is not an unknown tenant", 0, throttled, 0, false},
			{"before deployment", 0, missing, 0, true},
			{"soon after deployment", 5 * time.Second, holding("acme", 1), 1, false},
			{"a change is not seen at once", 20 * time.Second, holding("acme", 2), 1, false},
			{"a change is seen within a minute", 40 * time.Second, holding("acme", 2), 2, false},
			{"throttled", time.Hour, throttled, 2, false},
			{"hanging", time.Hour, fake.Hang{}, 2, false},
			{"damaged", time.Hour, fake.Object{"Parameter": fake.Object{"Value": "junk"}}, 2, false},
			{"recovered", 5 * time.Second, holding("acme", 3), 3, false},
			{"removed", time.Minute, missing, 0, true},
			{"an outage does not bring it back", time.Minute, throttled, 0, false},
		} {
			time.Sleep(step.after)
			reply = step.reply
			got, err := tenants.Get(t.Context(), "acme")
			if (err == nil) != (step.lanes > 0) || errors.Is(err, port.ErrNotFound) != step.notFound || err == nil && got.Lanes != step.lanes {
				t.Errorf("%s: got %+v, %v", step.what, got, err)
			}
		}
	})
}

func TestListSkipsBadParametersAndServesLaterGets(t *testing.T) {
	requests := 0
	tenants := fake.Platform(settings.Attach, func(string, struct{}) any {
		requests++
		misplaced := parameter(t, "acme", 9)
		misplaced["Name"] = "/sluice/test/tenants/other"
		return fake.Object{"Parameters": []fake.Object{
			parameter(t, "globex", 1), {"Name": "/sluice/test/tenants/damaged", "Value": "junk"}, parameter(t, "acme", 2), misplaced,
		}}
	}).Tenants
	if all, err := tenants.List(t.Context()); err != nil || len(all) != 2 || all[0].ID != "acme" {
		t.Errorf("listed %v, %v", all, err)
	}
	if got, err := tenants.Get(t.Context(), "acme"); err != nil || got.Lanes != 2 || requests != 1 {
		t.Errorf("got %+v, %v after %d requests", got, err, requests)
	}
}
