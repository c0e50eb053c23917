package main

import (
	"go/parser"
	"go/token"
	"testing"
)

func TestEveryBugCanStillBePlanted(t *testing.T) {
	for _, b := range bugs {
		source, err := b.planted("../../..")
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), b.file, source, 0)
		}
		if err != nil {
			t.Errorf("%s: %v", b.name, err)
		}
	}
}
