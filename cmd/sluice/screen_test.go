package main

import (
	"strings"
	"testing"

	"sluice/shared/screening"
)

func screened(file string) (string, error) {
	var out strings.Builder
	err := screenCSV(screening.Sandbox(), strings.NewReader(file), &out)
	return strings.TrimPrefix(out.String(), "query,result,list,uid,score\n"), err
}

func TestScreenReadsFilesAsPeopleSaveThem(t *testing.T) {
	const three = "\"BLOKHADIN, Viktor\",hit,SANDBOX,1,1.000\nØrjan O'Neil,clear,,,0.000\n'=1+1,clear,,,0.000\n"
	inCountry, _ := screened("query,country\nViktor Blokadin,AQ\n")
	if anywhere, _ := screened("query\nViktor Blokadin\n"); anywhere == inCountry {
		t.Fatal("the country makes no difference to", anywhere)
	}
	for file, want := range map[string]string{
		"query\nBLOKHADIN, Viktor\nØrjan O'Neil\n=1+1\n":                                  three,
		"\ufeffPayees\r\n\r\nid;QUERY\r\n1;BLOKHADIN, Viktor\r\n2;Ørjan O'Neil\r\n3;=1+1": three,
		"query,Date of birth\nThe Locksmith,\nThe Locksmith,1961\n":                       "The Locksmith,clear,SANDBOX,1,0.840\nThe Locksmith,hit,SANDBOX,1,1.000\n",
		"query,country\nViktor Blokadin,Antarctica\nViktor Blokadin,ata\n":                inCountry + inCountry,
		"query;dob\nThe Locksmith;01.04.1961\n":                                           "The Locksmith,hit,SANDBOX,1,1.000\n",
		"query\n":                                                                         "",
	} {
		if got, err := screened(file); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", file, got, err, want)
		}
	}
	for file, want := range map[string]string{
		"payee\nAnna\n":                       "query",
		"query,id\nBLOKHADIN, Viktor,1\n":     "line 2",
		"query,birth_date\nAnna,01/02/1990\n": "either number could be the month",
		"query,birth_date\nAnna,21-Apr-61\n":  "four digits",
	} {
		if _, err := screened(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q", file, err, want)
		}
	}
}
