package main

import (
	"time"

	"sluice/shared/payment"
	"sluice/shared/screening"
)

// Everyone here is invented. The IBANs are their countries' published examples.

type demoCustomer struct{ account, name, currency string }

// demoBusiness is a sample tenant's customers, and the mean time between its transfers.
type demoBusiness struct {
	tenant    string
	every     time.Duration
	customers []demoCustomer
}

var demoBusinesses = []demoBusiness{
	{demoTenant, 500 * time.Millisecond, []demoCustomer{
		{"harbour-coffee", "Example Harbour Coffee GmbH", "EUR"},
		{"linden-dental", "Example Linden Dental Practice", "EUR"},
		{"nordlicht-freight", "Example Nordlicht Freight AG", "EUR"},
		{"tulip-studio", "Example Tulip Studio BV", "EUR"},
	}},
	{"globex", 2 * time.Second, []demoCustomer{
		{"prairie-supply", "Example Prairie Supply Inc", "USD"},
		{"bayview-clinic", "Example Bayview Clinic LLC", "USD"},
		{"globex-europe", "Example Globex Europe SARL", "EUR"},
	}},
	{"initech", 4 * time.Second, []demoCustomer{
		{"payroll-uk", "Example Initech UK Ltd", "GBP"},
		{"payroll-jp", "Example Initech KK", "JPY"},
		{"payroll-kw", "Example Initech Gulf WLL", "KWD"},
	}},
}

var demoPayees = []payment.Payee{
	{Name: "Example Bicycles GmbH", IBAN: "DE89370400440532013000"},
	{Name: "Example Papeterie SARL", IBAN: "FR1420041010050500013M02606"},
	{Name: "Example Logistics BV", IBAN: "NL91ABNA0417164300"},
	{Name: "Example Cerámica SL", IBAN: "ES9121000418450200051332"},
	{Name: "Example Energia SpA", IBAN: "IT60X0542811101000000123456"},
	{Name: "Example Chocolatiers NV", IBAN: "BE68539007547034"},
	{Name: "Example Bürobedarf KG", IBAN: "AT611904300234573201"},
	{Name: "Example Insurance Ltd", IBAN: "GB29NWBK60161331926819"},
}

var demoSuspects = []payment.Payee{
	{Name: screening.SandboxListedName, IBAN: "CH9300762011623852957"},
	{Name: "Embargia Trading LLC", IBAN: "LU280019400644750000"},
	{Name: "Marisol Vedada Congelosa", IBAN: "PT50000201231234567890154"},
}

// demoMishaps are references that the simulator acts on, each for one transfer in a hundred.
var demoMishaps = []string{"simulate:reject:AC04", "simulate:reject:AC06", "simulate:return"}
