package screening

import (
	"fmt"
	"hash/crc32"
	"testing"
)

// A stored index is only right under the rules that built it, so they may not change under one format number.
func TestFormatNumberRisesWithTheRules(t *testing.T) {
	rules := fmt.Sprint(Sandbox().tables, wordClasses, legalPhrases, sameNames, soundRules, lookalikes, arabicVowels)
	const want = "sluice-screening-index 2\nd6f8bd1a"
	if got := fmt.Sprintf("%s%08x", formatHeader, crc32.ChecksumIEEE([]byte(rules))); got != want {
		t.Errorf("got %q, want %q: raise the number in formatHeader, then update this test", got, want)
	}
}
