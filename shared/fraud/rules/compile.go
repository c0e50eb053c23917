package rules

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/cost"

	"sluice/shared/tenant"
)

// Limits of a rule set. Every rule runs for every payment, on workers that pooled tenants share.
const (
	maxRules      = 200
	maxExpression = 4096 // characters
	maxCost       = 2000 // CEL's estimate of the worst case, in which a comparison costs about 2
	longestString = 16   // no feature's text is longer
)

var ruleName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(declarations(), cel.ParserExpressionSizeLimit(maxExpression), cel.ExtendedValidations())...)
})

// Problem is a fault in one rule.
type Problem struct {
	Index  int    // from 0
	Field  string // name, when or action
	Detail string // what is wrong, and the fix
}

// Problems is the error of Compile.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = fmt.Sprintf("rules[%d].%s: %s", p.Index, p.Field, p.Detail)
	}
	return strings.Join(lines, "\n")
}

// Compile checks and prepares rules. Nil means Default, and empty means none.
// For faulty rules the error is a Problems that lists them all.
func Compile(rules []tenant.Rule) (*Set, error) {
	if rules == nil {
		rules = Default
	}
	if len(rules) > maxRules {
		return nil, Problems{{maxRules, "name", fmt.Sprintf("more than %d rules: join some with ||", maxRules)}}
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	var (
		set      Set
		problems Problems
	)
	for i, rule := range rules {
		report := func(field, format string, args ...any) {
			problems = append(problems, Problem{i, field, fmt.Sprintf(format, args...)})
		}
		if !ruleName.MatchString(rule.Name) {
			report("name", "%q is not a rule name: use up to 64 letters, digits and hyphens, as in large-first-payment", rule.Name)
		} else if slices.ContainsFunc(rules[:i], func(r tenant.Rule) bool { return r.Name == rule.Name }) {
			report("name", "an earlier rule is also named %q: rename one", rule.Name)
		}
		if !slices.Contains(Actions, rule.Action) {
			report("action", "%q is not an action: use one of %s", rule.Action, strings.Join(Actions, ", "))
		}
		program, err := compile(env, rule.When)
		if err != nil {
			report("when", "%v", err)
		}
		set.rules = append(set.rules, compiled{Rule: rule, program: program, strength: strength[rule.Action]})
	}
	if problems != nil {
		return nil, problems
	}
	return &set, nil
}

func compile(env *cel.Env, expression string) (cel.Program, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, errors.New("is empty: write a condition, such as new_payee && major > 5000")
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		return nil, explain(issues.Errors()[0])
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		return nil, fmt.Errorf("gives %s, not true or false: compare it with something, as in amount > 500000", checked.OutputType())
	}
	estimate, err := env.EstimateCost(checked, featureSizes{})
	if err != nil {
		return nil, err
	}
	if estimate.Max > maxCost {
		return nil, fmt.Errorf("could cost %d steps, and the limit is %d: use shorter lists or fewer loops", estimate.Max, maxCost)
	}
	program, err := env.Program(checked, cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, err
	}
	if err := checkConstants(checked); err != nil {
		return nil, err
	}
	return program, checkNewAccount(program)
}

// explain adds the fix to CEL's message.
func explain(issue *cel.Error) error {
	message, fix := strings.TrimSuffix(issue.Message, " (in container '')"), ""
	switch {
	case strings.HasPrefix(message, "undeclared reference"):
		fix = ": the features are " + strings.Join(slices.Sorted(maps.Keys(variables)), ", ")
	case strings.HasPrefix(message, "found no matching overload"):
		fix = `: amounts and counts are whole numbers, and currency, channel and rail are text, as in rail == "wire"`
	case strings.HasPrefix(message, "Syntax error"):
		fix = ": compare with == != < <= > >= in, and join with && || !"
	}
	if column := issue.Location.Column(); column >= 0 {
		message += fmt.Sprintf(" at character %d", column+1)
	}
	return errors.New(message + fix)
}

// featureSizes tells CEL's cost estimate that the features' texts are short.
type featureSizes struct{}

func (featureSizes) EstimateSize(node cost.AstNode) *cost.SizeEstimate {
	if path := node.Path(); len(path) == 1 && variables[path[0]] != nil {
		return &cost.SizeEstimate{Max: longestString}
	}
	return nil
}

func (featureSizes) EstimateCallCost(_, _ string, _ *cost.AstNode, _ []cost.AstNode) *cost.CallEstimate {
	return nil
}
