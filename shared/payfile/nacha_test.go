package payfile

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func nachaLine(format string, args ...any) string {
	return fmt.Sprintf("%-94s\n", fmt.Sprintf(format, args...))
}

func nachaEntryRecord(code, cents int, name string, trace int) string {
	return nachaLine("6%d021000021%-17s%010d%-15s%-22s  012345678%07d", code, "00123", cents, "ID-1", name, trace)
}

func nacha(class string, entries, records, debits, credits int, body string) string {
	hash := 2100002 * entries % 10_000_000_000
	return nachaLine("101 021000021 1234567803001300900A094101") +
		nachaLine("5200%-36s1234567890%s%-16s300131   1123456780000001", "Quill Ltd", class, "WAGES") + body +
		nachaLine("8200%06d%010d%012d%012d1234567890%25s123456780000001", records, hash, debits, credits, "") +
		nachaLine("9000001000001%08d%010d%012d%012d", records, hash, debits, credits) + strings.Repeat("9", 94) + "\n"
}

var cleanNACHA = nacha("PPD", 2, 3, 0, 1075,
	nachaEntryRecord(22, 1050, "Zoë Quill", 1)+nachaLine("705%-80s00010000001", "Invoice 1")+nachaEntryRecord(32, 25, "Ada Quill", 2))

func TestNACHA(t *testing.T) {
	first := Payment{
		Where: "line 3", EndToEndID: "123456780000001", BlockID: "1", Amount: 1050, Currency: "USD", Name: "Zoë Quill", BankCode: "021000021",
		AccountNumber: "00123", AccountType: "checking", Reference: "Invoice 1", ExecuteOn: "2030-01-31", Rail: RailStandard,
	}
	second := first
	second.Index, second.Where, second.EndToEndID, second.Amount = 1, "line 5", "123456780000002", 25
	second.Name, second.AccountType, second.Reference = "Ada Quill", "savings", "WAGES ID-1"
	wantPayments(t, cleanNACHA, first, second)
}

func TestNACHASavedOtherWays(t *testing.T) {
	checkSameAs(t, cleanNACHA, map[string]string{
		"crlf":         strings.ReplaceAll(cleanNACHA, "\n", "\r\n") + "\x1a",
		"no line ends": strings.ReplaceAll(cleanNACHA, "\n", ""),
		"trimmed":      regexp.MustCompile(` +\n`).ReplaceAllString(cleanNACHA, "\n"),
		"padded":       "\ufeff" + strings.ReplaceAll(cleanNACHA, "\n", "  \n\n"),
		"windows-1252": strings.Replace(cleanNACHA, "ë", "\xeb", 1),
		"decomposed":   strings.Replace(cleanNACHA, "ë", "e\u0308", 1),
		"routing line": "$$ADD ID=QUILL\n" + cleanNACHA,
	})
}

func TestNACHACorporateAndInternationalNames(t *testing.T) {
	if _, payments := read(t, nacha("CTX", 1, 1, 0, 5, nachaEntryRecord(22, 5, "0000Quill Ltd", 1))); payments[0].Name != "Quill Ltd" {
		t.Errorf("%+v", payments[0])
	}
	international := strings.Replace(nacha("IAT", 1, 4, 0, 5,
		nachaLine("6220210000210003%13s%010d%-35s    1123456780000001", "", 5, "00123")+
			nachaLine("710SAL%018d%22s%-35s", 5, "", "Ada Quill")+
			nachaLine("714%-35s02%-34sPA", "Invented Bank", "TESTPAPA")+
			nachaLine("716%-35s%-35s", `Town*X\`, `PA*0801\`)), "WAGES           ", "WAGES     USDUSD", 1)
	summary, payments := read(t, international)
	if p := payments[0]; len(summary.Problems) > 0 || p.Name != "Ada Quill" || p.BankCode != "TESTPAPA" || p.AccountNumber != "00123" || p.Country != "PA" {
		t.Errorf("%v: %+v", summary.Problems, p)
	}
	checkEdits(t, international, false, []edit{{"USDUSD", "USDCAD", CodeUnsupported, "currency conversion"}})
}

func TestNACHAFaults(t *testing.T) {
	debit := nacha("PPD", 2, 2, 1050, 25, nachaEntryRecord(27, 1050, "Zoë Quill", 1)+nachaEntryRecord(32, 25, "Ada Quill", 2))
	checkEdits(t, cleanNACHA, false, []edit{
		{cleanNACHA, debit, CodeUnsupported, "line 3: this is a debit"},
		{"622", "623", CodeUnsupported, "prenote"},
		{"705", "799", CodeUnsupported, "return"},
		{"5200", "5225", CodeUnsupported, "debits only"},
		{"622021000021", "622021000022", CodePayeeBank, "check digit"},
		{"300131", "301331", CodeDate, "301331"},
	})
	checkEdits(t, cleanNACHA, true, []edit{
		{"0000001050", "0000001051", CodeSum, "credit total"},
		{"0000001050", "00000010.5", CodeSum, "credit total"},
		{"622021000021", "622011000015", CodeSum, "entry hash"},
		{"8200000003", "8200000002", CodeCount, "batch control"},
		{"9000001", "9000002", CodeCount, "2 batches"},
		{"\n8200", "\n5200", CodeFormat, "line 6"},
		{cleanNACHA[:95], "", CodeFormat, "header record is missing"},
		{"PPD", "ADV", CodeUnsupported, "ADV"},
	})
}
