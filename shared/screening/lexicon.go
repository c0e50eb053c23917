package screening

import "strings"

// class says how little a word tells parties apart.
type class uint8

const (
	significant class = iota
	particle          // al, bin, de, van, of
	title             // Mr, Dr, Sheikh
	legalForm         // Ltd, GmbH, "joint stock company"
	initial           // one or more single letters
	filler            // what people write around a name in a payment: "attn", "invoice", a number
)

var wordClasses = classify(map[class]string{
	particle: `al el ul ad ar as ash at az ben bin bint binti ibn ould de del dela della la las le los da das do dos di du
		van von der den ter ten and und et ve of the for`,
	title: `mr mrs ms miss mx dr prof professor doctor eng engr ing sir dame madam mme mlle herr frau sr sra srta jr esq
		sheikh shaikh shaykh sheik haji hajji hajj alhaji mullah maulavi mawlawi maulana imam ayatollah
		gen col colonel maj lt capt captain brig brigadier adm admiral hon rev`,
	legalForm: `ltd limited llc llp lp inc incorporated corp corporation co company cia plc pte pty pvt gmbh mbh ag kg ohg ug
		sa sas sarl sal srl spa sl slu sac cv rl ltda limitada lda eirl bv nv oy ab aps sro doo dd kft zrt ood eood sia uab ou
		ooo oao zao pao ao tov too jsc ojsc cjsc pjsc fze fzc fzco fz fzllc dmcc wll sdn bhd sti`,
	filler: `attn attention care payment pay to from invoice ref reference account fao fbo via behalf on order`,
})

// legalPhrases are legal forms made of words that count elsewhere ("public", "stock"). Longer phrases come first.
var legalPhrases = phrases(
	"open joint stock", "closed joint stock", "public joint stock", "joint stock", "limited liability", "private limited",
	"public limited", "free zone establishment", "free zone company",
	"obshchestvo s ogranichennoi otvetstvennostyu", "obshchestvo s ogranichennoy otvetstvennostyu",
	"otkrytoe aktsionernoe obshchestvo", "zakrytoe aktsionernoe obshchestvo", "publichnoe aktsionernoe obshchestvo",
	"aktsionernoe obshchestvo", "sociedad anonima", "sociedad limitada", "de capital variable", "societe anonyme",
	"anonim sirketi", "limited sirketi", "gesellschaft mit beschrankter haftung",
)

// sameNames are spellings of one name, and usual abbreviations, that no rule of sound connects. Each sounds as the
// first of its group.
var sameNames = synonyms(
	"muhamad mohammed mohammad mohamed mohamad muhammad muhammed mohd muhd mhd mohamud",
	"aleksandr alexander alexandr alexandre aleksander oleksandr aliaksandr",
	"aleksei alexey oleksiy oleksii aliaksei", "sergei serhiy serhii siarhei", "vladimir volodymyr uladzimir",
	"mikhail mykhailo mykhaylo", "nikolai mykola mikalai", "dmitri dimitri dmytro dzmitry", "evgeni yevhen yevhenii yauhen",
	"igor ihor ihar", "oleg oleh aleh", "pavel pavlo", "petr pyotr piotr petro", "elena olena", "olga olha volha",
	"usman uthman othman osman", "reza rida ridha redha", "ri lee rhee li yi", "pak park bak", "choe choi", "kim gim", "un eun",
	"ahmad ahmed", "ibrahim ebrahim ibraheem brahim", "mustafa mostafa moustapha", "umar omar", "usama osama ossama oussama",
	"husain hussein husayn hossein hussain hosein husein hossain", "yusuf youssef yousef yousif yusef youcef yosef",
	"qasim kassem qassem kasem qasem ghasem", "khalid khaled", "salih saleh", "nasir nasser naser", "tariq tarek tareq",
	"sulaiman suleiman soleiman suleyman", "ismail esmail ismael", "mahdi mehdi", "jamal djamel jamel gamal",
	"abdullah abdallah abdellah abdollah", "yuri jurij juri",
	"international intl", "brothers bros", "manufacturing mfg", "saint st",
)

// lookalikes are Cyrillic and Greek letters that pass for Latin ones inside a Latin word.
var lookalikes = map[rune]byte{
	'В': 'b', 'Н': 'h', 'Р': 'p', 'р': 'p', 'С': 'c', 'с': 'c', 'У': 'y', 'у': 'y', 'Х': 'x', 'х': 'x', 'Ѕ': 's', 'ѕ': 's',
	'е': 'e', 'Е': 'e', 'Η': 'h', 'Ρ': 'p', 'ρ': 'p', 'Χ': 'x', 'Υ': 'y', 'ν': 'v',
}

// arabicVowels are letters that the transliteration library drops, though romanised names have a vowel for them.
var arabicVowels = map[rune]string{'ا': "a", 'أ': "a", 'إ': "i", 'ع': "a", 'ة': "a", 'ى': "a"}

// classify gives a word that is in two classes the earlier one.
func classify(lists map[class]string) map[string]class {
	classes := map[string]class{}
	for c := filler; c > significant; c-- {
		for _, w := range strings.Fields(lists[c]) {
			classes[w] = c
		}
	}
	return classes
}

// phrases files each phrase under its first word.
func phrases(texts ...string) map[string][][]string {
	byFirst := map[string][][]string{}
	for _, text := range texts {
		words := strings.Fields(text)
		byFirst[words[0]] = append(byFirst[words[0]], words)
	}
	return byFirst
}

func synonyms(groups ...string) map[string]string {
	first := map[string]string{}
	for _, group := range groups {
		words := strings.Fields(group)
		for _, w := range words[1:] {
			first[w] = words[0]
		}
	}
	return first
}
