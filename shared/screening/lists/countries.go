package lists

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mozillazg/go-unidecode"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// officialNames are the lists' names for countries where they differ from the everyday English ones.
var officialNames = map[string]string{
	"Burma": "MM", "Myanmar": "MM", "Democratic Republic of the Congo": "CD", "Republic of the Congo": "CG", "Congo": "CG",
	"Democratic People's Republic of Korea": "KP", "DPRK": "KP", "Republic of Korea": "KR", "Russian Federation": "RU",
	"Islamic Republic of Iran": "IR", "Syrian Arab Republic": "SY", "United Republic of Tanzania": "TZ", "Viet Nam": "VN",
	"United States of America": "US", "United Kingdom of Great Britain and Northern Ireland": "GB", "Türkiye": "TR",
	"Turkey": "TR", "Czech Republic": "CZ", "Hong Kong": "HK", "Macau": "MO", "North Macedonia": "MK",
	"Republic of North Macedonia": "MK", "Palestinian": "PS", "State of Palestine": "PS", "West Bank": "PS", "Gaza": "PS",
	"Saint Kitts and Nevis": "KN", "Saint Vincent and the Grenadines": "VC", "Cote d Ivoire": "CI", "UK": "GB",
}

// countryByKey finds a code by countryKey, from the English name or from either ISO code.
var countryByKey = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for first := 'A'; first <= 'Z'; first++ {
		for second := 'A'; second <= 'Z'; second++ {
			region, err := language.ParseRegion(string([]rune{first, second}))
			if err != nil || !region.IsCountry() || region.Canonicalize() != region {
				continue
			}
			for _, name := range []string{display.English.Regions().Name(region), region.String(), region.ISO3()} {
				codes[countryKey(name)] = region.String()
			}
		}
	}
	for name, code := range officialNames {
		codes[countryKey(name)] = code
	}
	delete(codes, "")
	return codes
})

// countryKey sorts the words of a name, so that "Korea, North" is "North Korea".
func countryKey(name string) string {
	parts := strings.FieldsFunc(strings.ToLower(unidecode.Unidecode(name)), func(r rune) bool { return r < 'a' || r > 'z' })
	parts = slices.DeleteFunc(parts, func(w string) bool { return w == "the" || w == "of" || w == "and" || w == "region" })
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

var enumeration = regexp.MustCompile(`\(?\b\w\)|[|;]`)

// CountryCodes reads a country, or several as in "(1) Iraq (2) Jordan". A name it does not know gives nothing, which
// is safe: a country only ever strengthens a match.
func CountryCodes(text string) (codes []string) {
	for _, name := range enumeration.Split(text, -1) {
		if code, ok := countryByKey()[countryKey(name)]; ok {
			codes = append(codes, code)
		}
	}
	return codes
}
