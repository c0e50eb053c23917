package lists_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sluice/shared/screening"
	"sluice/shared/screening/lists"
)

// One invented person, in every layout.
const (
	sdnCSV = `7,"ORVANE, Telmo","individual","SDGT] [IRAN",-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,` +
		`"DOB 01 Apr 1961; alt. DOB 1963 to 1964; nationality Korea, North; a.k.a. 'The He"` + "\r\n\x1a"
	altCSV      = `7,1,"aka","ORVAN, Telmo",-0- ` + "\r\n\x1a"
	addCSV      = `7,2,"1 Quay","Rangoon","Burma","Invented"` + "\r\n\x1a"
	commentsCSV = `7,"ron'."` + "\r\n\x1a"

	classicXML = `<?xml version="1.0"?><sdnList xmlns="urn:x"><publshInformation><Record_Count>1</Record_Count></publshInformation>
<sdnEntry><uid>7</uid><firstName>Telmo</firstName><lastName>ORVANE</lastName><sdnType>Individual</sdnType>
<programList><program>SDGT</program><program>IRAN</program></programList>
<akaList><aka><category>strong</category><lastName>ORVAN</lastName><firstName>Telmo</firstName></aka>
<aka><category>weak</category><lastName>The Heron</lastName></aka></akaList>
<addressList><address><country>Burma</country></address></addressList>
<nationalityList><nationality><country>Korea, North</country></nationality></nationalityList>
<dateOfBirthList><dateOfBirthItem><dateOfBirth>01 Apr 1961</dateOfBirth></dateOfBirthItem>
<dateOfBirthItem><dateOfBirth>1963 to 1964</dateOfBirth></dateOfBirthItem></dateOfBirthList></sdnEntry></sdnList>`

	enhancedXML = "\ufeff" + `<sanctionsData><entities><entity id="7"><generalInfo><entityType>Individual</entityType></generalInfo>
<sanctionsPrograms><sanctionsProgram>NS-PLC</sanctionsProgram></sanctionsPrograms><names>
<name><isPrimary>false</isPrimary><isLowQuality>true</isLowQuality>
<translations><translation><formattedFullName>The Heron</formattedFullName></translation></translations></name>
<name><isPrimary>true</isPrimary><isLowQuality>false</isLowQuality><translations>
<translation><formattedFullName>ORVANE, Telmo</formattedFullName></translation>
<translation><formattedFullName>ORVAN, Telmo</formattedFullName></translation></translations></name></names>
<addresses><address><country>Burma</country></address></addresses><features>
<feature><type>Birthdate</type><value>01 Apr 1961</value></feature><feature><type>Birthdate</type><value>1963 to 1964</value></feature>
<feature><type>Nationality Country</type><value>Korea, North</value></feature></features></entity></entities></sanctionsData>`

	unXML = `<CONSOLIDATED_LIST><INDIVIDUALS><INDIVIDUAL><FIRST_NAME>Telmo </FIRST_NAME><SECOND_NAME>ORVANE</SECOND_NAME>
<UN_LIST_TYPE>DPRK</UN_LIST_TYPE><REFERENCE_NUMBER>KPi.999</REFERENCE_NUMBER>
<NATIONALITY><VALUE>Democratic People's Republic of Korea</VALUE></NATIONALITY>
<INDIVIDUAL_ALIAS><QUALITY>Good</QUALITY><ALIAS_NAME>ORVAN, Telmo</ALIAS_NAME></INDIVIDUAL_ALIAS>
<INDIVIDUAL_ALIAS><QUALITY>Low</QUALITY><ALIAS_NAME>The Heron</ALIAS_NAME></INDIVIDUAL_ALIAS><INDIVIDUAL_ALIAS/>
<INDIVIDUAL_ADDRESS><COUNTRY>Myanmar</COUNTRY></INDIVIDUAL_ADDRESS>
<INDIVIDUAL_DATE_OF_BIRTH><DATE>1961-04-01</DATE></INDIVIDUAL_DATE_OF_BIRTH>
<INDIVIDUAL_DATE_OF_BIRTH><FROM_YEAR>1963</FROM_YEAR><TO_YEAR>1964</TO_YEAR></INDIVIDUAL_DATE_OF_BIRTH>
</INDIVIDUAL></INDIVIDUALS></CONSOLIDATED_LIST>`

	euXML = `<export><sanctionEntity logicalId="7"><regulation programme="PRK"/><subjectType code="person"/>
<nameAlias wholeName="The Heron" strong="false"/><nameAlias firstName="Telmo" lastName="ORVANE" wholeName="Telmo ORVANE" strong="true"/>
<nameAlias wholeName="ORVAN, Telmo" strong="true"/><citizenship countryIso2Code="KP"/><address countryIso2Code="MM"/>
<address countryIso2Code="00"/><birthdate birthdate="1961-04-01" year="1961"/><birthdate yearRangeFrom="1963" yearRangeTo="1964"/>
</sanctionEntity></export>`

	euRetiredXML = `<WHOLE><ENTITY Id="7" Type="P" programme="PRK"><NAME><LASTNAME>ORVANE</LASTNAME><FIRSTNAME>Telmo</FIRSTNAME></NAME>
<NAME><WHOLENAME>ORVAN, Telmo</WHOLENAME></NAME><BIRTH><DATE>1961-04-01</DATE></BIRTH><BIRTH><DATE>1963</DATE></BIRTH>
<BIRTH><DATE>1964</DATE></BIRTH><CITIZEN><COUNTRY>PRK</COUNTRY></CITIZEN><ADDRESS><COUNTRY>MMR</COUNTRY></ADDRESS></ENTITY></WHOLE>`

	ukCSV = `Report Date: 02-Oct-2026
Unique ID,OFSI Group ID,Name 6,Name 1,Name 2,Name 3,Name 4,Name 5,Name type,Alias strength,Name non-latin script,Regime Name,Designation Type,Address Country,D.O.B,Nationality(/ies)
DPR9999,7,The Heron,,,,,,Alias,Low quality a.k.a,,Korea,Individual,,dd/mm/1963,
DPR9999,7,ORVANE,Telmo,,,,,Primary Name,,"ORVAN, Telmo",Korea,Individual,Myanmar,01/04/1961,North Korea
DPR9999,7,ORVANE,Telmo,,,,,Primary Name,,,Korea,Individual,,dd/mm/1964,`

	conListCSV = `Last Updated,03/06/2025
Name 6,Name 1,Name 2,Name 3,Name 4,Name 5,Name Non-Latin Script,DOB,Nationality,Country,Group Type,Alias Type,Alias Quality,Regime,Group ID
ORVAN,Telmo,,,,,,00/00/1963,(1) North Korea (2) Myanmar,,Individual,AKA,Good,Korea,7
The Heron,,,,,,,00/00/1964,,,Individual,AKA,Low,Korea,7
ORVANE,Telmo,,,,,,01/04/1961,,,Individual,Primary name,,Korea,7
`
	oldConListCSV = "Last Updated,27/04/2020\r\n" +
		"Name 6,Name 1,Name 2,Name 3,Name 4,Name 5,DOB,Nationality,Country,Group Type,Alias Type,Regime,Group ID\r\n" +
		"SOCI\xc9T\xc9 ORVANE,,,,,,,,,Entity,Prime Alias,Korea,8\r\n"
)

type files map[string]string

func folder(t *testing.T, tree files) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range tree {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(content)); err != nil || w.Close() != nil {
		t.Fatal("gzip failed:", err)
	}
	return out.String()
}

func zipped(t *testing.T, name, content string) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	w, err := archive.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write([]byte(content)); err != nil || archive.Close() != nil {
		t.Fatal("zip failed:", err)
	}
	return out.String()
}

func telmo(list, uid string, programs ...string) screening.Entry {
	return screening.Entry{
		List: list, UID: uid, Kind: screening.Person, Name: "ORVANE, Telmo", Aliases: []string{"ORVAN, Telmo"},
		WeakAliases: []string{"The Heron"}, BirthDates: []string{"1961-04-01", "1963", "1964"},
		Countries: []string{"KP", "MM"}, Programs: programs,
	}
}

func TestEveryLayout(t *testing.T) {
	sdn, un, retired := telmo(lists.OFACSDN, "7", "IRAN", "SDGT"), telmo(lists.UN, "KPi.999", "DPRK"), telmo(lists.EU, "7", "PRK")
	un.Name, retired.WeakAliases = "Telmo ORVANE", nil
	for name, c := range map[string]struct {
		tree files
		want screening.Entry
	}{
		"OFAC CSV":       {files{"a/list.gz": gzipped(t, sdnCSV), "a/aliases": altCSV, "a/ADD.CSV": addCSV, "sdn_comments.csv": commentsCSV}, sdn},
		"OFAC classic":   {files{"sdn.xml": classicXML, "names.csv": "query\nAnna\n", "README": "Lists.", ".git/x.xml": "<"}, sdn},
		"OFAC twice":     {files{"sdn.xml": classicXML, "sdn.csv": sdnCSV}, sdn},
		"OFAC enhanced":  {files{"CONS.ZIP": zipped(t, "CONS.XML", enhancedXML)}, telmo(lists.OFACConsolidated, "7", "NS-PLC")},
		"UN":             {files{"download": unXML}, un},
		"EU":             {files{"eu.xml": euXML}, telmo(lists.EU, "7", "PRK")},
		"EU retired":     {files{"eu.xml": euRetiredXML}, retired},
		"UK":             {files{"uk.csv": ukCSV}, telmo(lists.UK, "DPR9999", "Korea")},
		"UK ConList":     {files{"uk.csv": conListCSV}, telmo(lists.UK, "7", "Korea")},
		"UK twice":       {files{"a.csv": conListCSV, "b.csv": ukCSV}, telmo(lists.UK, "DPR9999", "Korea")},
		"UK old ConList": {files{"uk.csv": oldConListCSV}, screening.Entry{List: lists.UK, UID: "8", Name: "SOCIÉTÉ ORVANE", Programs: []string{"Korea"}}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := lists.LoadDir(folder(t, c.tree)); err != nil || !reflect.DeepEqual(got, []screening.Entry{c.want}) {
				t.Errorf("got %+v, %v\nwant %+v", got, err, c.want)
			}
		})
	}
}

func TestFaultyListIsAnError(t *testing.T) {
	cut := func(s string) string { return s[:len(s)-20] }
	for _, c := range []struct{ name, content, want string }{
		{"list", cut(classicXML), "list: truncated"},
		{"list", strings.Replace(classicXML, "Count>1", "Count>2", 1), "declares 2 entries and holds 1"},
		{"list.gz", cut(gzipped(t, euXML)), "truncated"},
		{"list.zip", cut(zipped(t, "eu.xml", euXML)), "truncated"},
		{"list.zip", zipped(t, "eu.xml", ""), "eu.xml: not a sanctions list"},
		{"list.gz", gzipped(t, gzipped(t, gzipped(t, euXML))), "packed more than"},
		{"list", cut(sdnCSV), "truncated"},
		{"list", cut(ukCSV), "truncated"},
		{"list", strings.Replace(conListCSV, "Group ID", "Number", 1), "Unique ID"},
		{"alt.csv", altCSV, "entry file"},
		{"sdn.csv", "", "sdn.csv: not a sanctions list"},
		{"sdn.xml", "<html>Service unavailable</html>", "sdn.xml: not a sanctions list"},
		{"list", "<export/>", "no entries"},
		{"list", "<Designations/>", "use its CSV"},
		{"list", `<export><sanctionEntity logicalId="9"/></export>`, "EU entry 9 has no name"},
	} {
		// A good list beside it must not hide the fault.
		if _, err := lists.LoadDir(folder(t, files{c.name: c.content, "un.xml": unXML})); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error = %v, want %q", err, c.want)
		}
	}
	if _, err := lists.LoadDir(folder(t, files{"names.csv": "query\n"})); err == nil || !strings.Contains(err.Error(), "no OFAC, UN, EU or UK list") {
		t.Errorf("no lists: error = %v", err)
	}
	if _, err := lists.LoadDir(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("no folder: error = %v", err)
	}
}
