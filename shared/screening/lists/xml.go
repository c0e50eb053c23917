package lists

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"sluice/shared/screening"
)

// xmlList is the document of one layout.
type xmlList interface {
	entries() ([]screening.Entry, error)
}

// readXML picks the layout by the root element.
func readXML(text []byte) ([]screening.Entry, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = charset.NewReaderLabel
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, errNotAList
		}
		root, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		var list xmlList
		switch root.Name.Local {
		case "sdnList":
			list = &ofacClassic{}
		case "sanctionsData":
			list = &ofacEnhanced{}
		case "CONSOLIDATED_LIST":
			list = &unList{}
		case "export":
			list = &euList{}
		case "WHOLE":
			list = &euRetiredList{}
		case "Sanctions":
			return nil, errors.New("OFAC's advanced XML is not read: use the enhanced XML, the classic XML or the CSV files")
		case "Designations", "ArrayOfFinancialSanctionsTarget":
			return nil, errors.New("the UK's XML is not read: use its CSV file")
		default:
			return nil, errNotAList
		}
		if err := decoder.DecodeElement(list, &root); err != nil {
			return nil, fmt.Errorf("truncated or damaged: %w", err)
		}
		return list.entries()
	}
}

type ofacClassic struct {
	Declared int `xml:"publshInformation>Record_Count"` // OFAC's spelling
	Entries  []struct {
		UID      string   `xml:"uid"`
		Given    string   `xml:"firstName"`
		Family   string   `xml:"lastName"`
		Type     string   `xml:"sdnType"`
		Programs []string `xml:"programList>program"`
		Aliases  []struct {
			Category string `xml:"category"`
			Given    string `xml:"firstName"`
			Family   string `xml:"lastName"`
		} `xml:"akaList>aka"`
		Born          []string `xml:"dateOfBirthList>dateOfBirthItem>dateOfBirth"`
		Nationalities []string `xml:"nationalityList>nationality>country"`
		Citizenships  []string `xml:"citizenshipList>citizenship>country"`
		Addresses     []string `xml:"addressList>address>country"`
	} `xml:"sdnEntry"`
}

func (l *ofacClassic) entries() (entries []screening.Entry, _ error) {
	if len(l.Entries) < l.Declared {
		return nil, fmt.Errorf("truncated: it declares %d entries and holds %d", l.Declared, len(l.Entries))
	}
	for _, x := range l.Entries {
		e := screening.Entry{UID: x.UID, Kind: kindOf(x.Type), Name: familyFirst(x.Family, x.Given), Programs: x.Programs}
		for _, alias := range x.Aliases {
			addAlias(&e, familyFirst(alias.Family, alias.Given), alias.Category == "weak")
		}
		addFacts(&e, x.Born, x.Nationalities, x.Citizenships, x.Addresses)
		entries = append(entries, e)
	}
	return nameOFACList(entries), nil
}

type ofacEnhanced struct {
	Entries []struct {
		ID       string   `xml:"id,attr"`
		Type     string   `xml:"generalInfo>entityType"`
		Programs []string `xml:"sanctionsPrograms>sanctionsProgram"`
		Names    []struct {
			Primary bool     `xml:"isPrimary"`
			Weak    bool     `xml:"isLowQuality"`
			Scripts []string `xml:"translations>translation>formattedFullName"`
		} `xml:"names>name"`
		Addresses []string `xml:"addresses>address>country"`
		Features  []struct {
			Type  string `xml:"type"`
			Value string `xml:"value"`
		} `xml:"features>feature"`
	} `xml:"entities>entity"`
}

func (l *ofacEnhanced) entries() (entries []screening.Entry, _ error) {
	for _, x := range l.Entries {
		e := screening.Entry{UID: x.ID, Kind: kindOf(x.Type), Programs: x.Programs}
		for _, name := range x.Names {
			for _, text := range name.Scripts {
				if name.Primary && e.Name == "" {
					e.Name = text
				}
				addAlias(&e, text, name.Weak)
			}
		}
		addFacts(&e, nil, x.Addresses)
		for _, feature := range x.Features {
			switch feature.Type {
			case "Birthdate":
				e.BirthDates = append(e.BirthDates, birthDates(feature.Value)...)
			case "Nationality Country", "Citizenship Country", "Nationality of Registration":
				e.Countries = append(e.Countries, CountryCodes(feature.Value)...)
			}
		}
		entries = append(entries, e)
	}
	return nameOFACList(entries), nil
}

type unList struct {
	People        []unParty `xml:"INDIVIDUALS>INDIVIDUAL"`
	Organisations []unParty `xml:"ENTITIES>ENTITY"`
}

type unAlias struct {
	Quality string `xml:"QUALITY"`
	Name    string `xml:"ALIAS_NAME"`
}

type unParty struct {
	Reference           string    `xml:"REFERENCE_NUMBER"`
	First               string    `xml:"FIRST_NAME"`
	Second              string    `xml:"SECOND_NAME"`
	Third               string    `xml:"THIRD_NAME"`
	Fourth              string    `xml:"FOURTH_NAME"`
	OriginalScript      string    `xml:"NAME_ORIGINAL_SCRIPT"`
	Programs            []string  `xml:"UN_LIST_TYPE"`
	PersonAliases       []unAlias `xml:"INDIVIDUAL_ALIAS"`
	OrganisationAliases []unAlias `xml:"ENTITY_ALIAS"`
	Nationalities       []string  `xml:"NATIONALITY>VALUE"`
	Homes               []string  `xml:"INDIVIDUAL_ADDRESS>COUNTRY"`
	Offices             []string  `xml:"ENTITY_ADDRESS>COUNTRY"`
	Born                []struct {
		Date string `xml:"DATE"`
		Year string `xml:"YEAR"`
		From string `xml:"FROM_YEAR"`
		To   string `xml:"TO_YEAR"`
	} `xml:"INDIVIDUAL_DATE_OF_BIRTH"`
}

func (l *unList) entries() (entries []screening.Entry, _ error) {
	for i, x := range slices.Concat(l.People, l.Organisations) {
		e := screening.Entry{
			List: UN, UID: words(x.Reference), Name: words(x.First, x.Second, x.Third, x.Fourth),
			Aliases: []string{x.OriginalScript}, Programs: x.Programs,
		}
		if i < len(l.People) {
			e.Kind = screening.Person
		}
		for _, alias := range slices.Concat(x.PersonAliases, x.OrganisationAliases) {
			for name := range strings.SplitSeq(alias.Name, ";") {
				addAlias(&e, name, strings.EqualFold(alias.Quality, "low"))
			}
		}
		for _, born := range x.Born {
			e.BirthDates = append(e.BirthDates, birthDates(words(born.Date, born.Year, born.From, born.To))...)
		}
		addFacts(&e, nil, x.Nationalities, x.Homes, x.Offices)
		entries = append(entries, e)
	}
	return entries, nil
}

type euCountry struct {
	Code string `xml:"countryIso2Code,attr"`
}

type euList struct {
	Entries []struct {
		ID      string `xml:"logicalId,attr"`
		Subject struct {
			Code string `xml:"code,attr"`
		} `xml:"subjectType"`
		Regulations []struct {
			Program string `xml:"programme,attr"`
		} `xml:"regulation"`
		Names []struct {
			Given  string `xml:"firstName,attr"`
			Middle string `xml:"middleName,attr"`
			Family string `xml:"lastName,attr"`
			Whole  string `xml:"wholeName,attr"`
			Strong string `xml:"strong,attr"`
		} `xml:"nameAlias"`
		Born []struct {
			Date string `xml:"birthdate,attr"`
			Year string `xml:"year,attr"`
			From string `xml:"yearRangeFrom,attr"`
			To   string `xml:"yearRangeTo,attr"`
		} `xml:"birthdate"`
		Citizenships []euCountry `xml:"citizenship"`
		Addresses    []euCountry `xml:"address"`
	} `xml:"sanctionEntity"`
}

// entries leaves Name empty: the EU marks no name as primary, so the first strong one serves.
func (l *euList) entries() (entries []screening.Entry, _ error) {
	for _, x := range l.Entries {
		e := screening.Entry{List: EU, UID: x.ID, Kind: kindOf(x.Subject.Code)}
		for _, regulation := range x.Regulations {
			e.Programs = append(e.Programs, regulation.Program)
		}
		for _, name := range x.Names {
			addAlias(&e, euName(name.Whole, name.Family, name.Given, name.Middle), name.Strong == "false")
		}
		for _, born := range x.Born {
			if born.Date == "" {
				born.Date = words(born.Year, born.From, born.To)
			}
			e.BirthDates = append(e.BirthDates, birthDates(born.Date)...)
		}
		for _, country := range slices.Concat(x.Citizenships, x.Addresses) {
			e.Countries = append(e.Countries, CountryCodes(country.Code)...)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// euName prefers the parts, which say where the family name is, unless the whole name holds more.
func euName(whole, family string, given ...string) string {
	if parts := familyFirst(family, given...); len(strings.Fields(parts)) >= len(strings.Fields(whole)) {
		return parts
	}
	return whole
}

type euRetiredList struct {
	Entries []struct {
		ID      string `xml:"Id,attr"`
		Type    string `xml:"Type,attr"`
		Program string `xml:"programme,attr"`
		Names   []struct {
			Given  string `xml:"FIRSTNAME"`
			Middle string `xml:"MIDDLENAME"`
			Family string `xml:"LASTNAME"`
			Whole  string `xml:"WHOLENAME"`
		} `xml:"NAME"`
		Born         []string `xml:"BIRTH>DATE"`
		Citizenships []string `xml:"CITIZEN>COUNTRY"`
		Addresses    []string `xml:"ADDRESS>COUNTRY"`
	} `xml:"ENTITY"`
}

func (l *euRetiredList) entries() (entries []screening.Entry, _ error) {
	for _, x := range l.Entries {
		e := screening.Entry{List: EU, UID: x.ID, Kind: kindOf(x.Type), Programs: []string{x.Program}}
		for _, name := range x.Names {
			e.Aliases = append(e.Aliases, euName(name.Whole, name.Family, name.Given, name.Middle))
		}
		addFacts(&e, x.Born, x.Citizenships, x.Addresses)
		entries = append(entries, e)
	}
	return entries, nil
}
