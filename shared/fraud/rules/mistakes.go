package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"sluice/shared/fraud"
	"sluice/shared/money"
	"sluice/shared/tenant"
)

// mirrored gives, for each comparison, the one that means the same with its sides swapped.
var mirrored = map[string]string{
	operators.Equals: operators.Equals, operators.NotEquals: operators.NotEquals, operators.In: operators.In,
	operators.Greater: operators.Less, operators.GreaterEquals: operators.LessEquals,
	operators.Less: operators.Greater, operators.LessEquals: operators.GreaterEquals,
}

// checkConstants refuses a comparison with a value that the feature never has. Such a rule is
// well typed, and would silently never match.
func checkConstants(checked *cel.Ast) error {
	for _, node := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		operator := node.AsCall().FunctionName()
		if mirrored[operator] == "" {
			continue
		}
		feature, other := node.AsCall().Args()[0], node.AsCall().Args()[1]
		if feature.Kind() != ast.IdentKind {
			feature, other, operator = other, feature, mirrored[operator]
		}
		values := []ast.Expr{other}
		if other.Kind() == ast.ListKind {
			values = other.AsList().Elements()
		}
		for _, value := range values {
			if value.Kind() != ast.LiteralKind {
				continue
			}
			if err := checkConstant(feature.AsIdent(), operator, value.AsLiteral().Value()); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkConstant(feature, operator string, constant any) error {
	switch value := constant.(type) {
	case string:
		known := map[string][]string{"channel": tenant.Channels, "rail": tenant.Rails}[feature]
		if known != nil && !slices.Contains(known, value) {
			return fmt.Errorf("%s is never %q: use one of %s", feature, value, strings.Join(known, ", "))
		}
		if _, ok := money.Digits(value); feature == "currency" && !ok {
			return fmt.Errorf(`currency is never %q: use an ISO 4217 code in capitals, such as "EUR"`, value)
		}
	case int64:
		if feature == "payees_24h" && (value > fraud.MaxPayees || value == fraud.MaxPayees && operator == operators.Greater) {
			return fmt.Errorf("payees_24h stops counting at %d: use payees_24h >= %[1]d, or count_24h", fraud.MaxPayees)
		}
	}
	return nil
}

// checkNewAccount refuses a rule that divides by usual_amount unguarded: it would stall the first
// payments of every account.
func checkNewAccount(program cel.Program) error {
	const large = 1_000_000_000
	for _, channel := range tenant.Channels {
		for _, rail := range tenant.Rails {
			first := activation(new(fraud.Activity).Observe(fraud.Payment{
				Amount: large, Currency: "EUR", Channel: channel, Rail: rail, NewPayee: true,
			}))
			_, withoutHabit := matches(program, &first)
			first.UsualAmount = large
			if _, withHabit := matches(program, &first); withoutHabit != nil && withHabit == nil {
				return errors.New("fails for a new account, whose usual_amount is 0: add usual_amount > 0 &&")
			}
		}
	}
	return nil
}
