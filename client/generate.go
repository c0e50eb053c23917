// Package client is a Go client for Sluice's API, generated from its OpenAPI document.
// After changing a route, run go generate ./client.
package client

//go:generate go run ./document
//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -config oapi-codegen.yaml openapi.json
