package iso20022

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"sluice/shared/iso20022/isoxml"
	"sluice/shared/money"
)

// maxTransactions bounds an interbank message, whose transactions are returned together.
const maxTransactions = 100_000

// readTransactions converts each child called item of the message. head holds
// the message's group elements by name. A message that speaks of the group
// alone is converted once, with a nil element.
func readTransactions[T any](r io.Reader, family, root, item string, convert func(head heads, e *isoxml.Element) (T, error)) ([]T, error) {
	var all []T
	err := isoxml.Messages(r, family, []string{root}, func(s *isoxml.Scanner, _ string) error {
		head, before := heads{}, len(all)
		add := func(e *isoxml.Element) error {
			if len(all) == maxTransactions {
				return s.Errorf("there are more than %d transactions", maxTransactions)
			}
			converted, err := convert(head, e)
			if err != nil {
				return s.Errorf("%v", err)
			}
			all = append(all, converted)
			return nil
		}
		err := s.Children(func(name string) error {
			isHead := name == "GrpHdr" || strings.HasPrefix(name, "OrgnlGrpInf")
			if !isHead && name != item {
				return nil
			}
			e, err := s.Element()
			switch {
			case err != nil:
				return err
			case !isHead:
				return add(e)
			case head[name] != nil:
				// It would be open which group a transaction inherits from.
				return s.Errorf("more than one %s is not supported", name)
			}
			head[name] = e
			return nil
		})
		if err == nil && len(all) == before {
			return add(nil)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

type heads map[string]*isoxml.Element

func provided(id string) string {
	if strings.EqualFold(id, notProvided) {
		return ""
	}
	return id
}

func readOriginal(group, tx *isoxml.Element) Refs {
	return Refs{
		MessageID:     provided(cmp.Or(tx.Value("OrgnlGrpInf", "OrgnlMsgId"), group.Value("OrgnlMsgId"))),
		InstructionID: provided(tx.Value("OrgnlInstrId")),
		EndToEndID:    provided(tx.Value("OrgnlEndToEndId")),
		TransactionID: provided(tx.Value("OrgnlTxId")),
		UETR:          tx.Value("OrgnlUETR"),
	}
}

func readRefs(messageID string, ids *isoxml.Element) Refs {
	return Refs{messageID, provided(ids.Value("InstrId")), provided(ids.Value("EndToEndId")), provided(ids.Value("TxId")), ids.Value("UETR")}
}

// choice is the value of a Cd or Prtry choice, or of the plain code that older versions have.
func choice(e *isoxml.Element) string { return cmp.Or(e.Value("Cd"), e.Value("Prtry"), e.Value()) }

func readReason(info *isoxml.Element) (code, detail string) {
	return choice(info.Find("Rsn")), strings.Join(texts(info, "AddtlInf"), " ")
}

func texts(e *isoxml.Element, name string) []string {
	var all []string
	for child := range e.All(name) {
		all = append(all, child.Text)
	}
	return all
}

func readAmount(name string, e *isoxml.Element) (int64, string, error) {
	if e == nil {
		return 0, "", fmt.Errorf("%s is missing", name)
	}
	minor, err := money.ParseDecimal(e.Text, e.Currency)
	if err != nil {
		return 0, "", fmt.Errorf("%s %.40q in %.10q: %w", name, e.Text, e.Currency, err)
	}
	return minor, e.Currency, nil
}
