package main

import (
	"errors"
	"net/http"
	"strings"
	"syscall"

	"sluice/cmd/sluice/server"
	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/tenants"
)

// advice is the fix for a usual mistake, in the command line's terms, which the API and the packages do not know.
func advice(err error) string {
	switch status := apiclient.StatusOf(err); {
	case errors.Is(err, apiclient.ErrNoAnswer) && errors.Is(err, syscall.ECONNREFUSED):
		return "Start a server with sluice up, or set SLUICE_URL to the address of one."
	case errors.Is(err, syscall.EADDRINUSE):
		return "Stop what is using that port, or choose another with --listen."
	case errors.Is(err, tenants.ErrNone):
		return "sluice tenant add ID writes a tenant's file, and --tenants DIR names another folder."
	case status == http.StatusUnauthorized:
		return "Set SLUICE_KEY. sluice up keeps its keys in " + server.CredentialsFile + ", in its data folder."
	case status == http.StatusForbidden && strings.Contains(err.Error(), "roles"):
		return "sluice keys me shows the roles of the key in use."
	case status == http.StatusBadRequest && strings.Contains(err.Error(), api.TenantHeader):
		return "Give --tenant ID, or set SLUICE_TENANT. sluice tenant list shows them all."
	}
	return ""
}
