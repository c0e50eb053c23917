package localstack

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Call is a permission that a function has used.
type Call struct {
	Action, Resource string
	// Via is the service that made the call in the function's name, as IAM's kms:ViaService gives it.
	Via string
}

// Usage is what a function has called, beside what its role allows. LocalStack itself enforces no policy.
type Usage struct {
	Calls      []Call
	Statements []Statement
}

// Statement is a statement of an IAM policy, as deployed.
type Statement struct {
	Effect           string
	Action, Resource oneOrMany
	Condition        map[string]map[string]oneOrMany
}

type oneOrMany []string

func (o *oneOrMany) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]string)(o))
	}
	*o = make(oneOrMany, 1)
	return json.Unmarshal(text, &(*o)[0])
}

// Usage returns the usage of each Lambda that has run, by its name.
func (in *Instance) Usage(ctx context.Context) (map[string]Usage, error) {
	body, err := in.get(ctx, "/_sluice/calls")
	if err != nil {
		return nil, err
	}
	var usage map[string]Usage
	err = json.Unmarshal(body, &usage)
	return usage, err
}

// Denied returns the calls that AWS would have refused. Where it cannot judge a statement, it errs towards refusing.
func (u Usage) Denied() []Call {
	return slices.DeleteFunc(slices.Clone(u.Calls), func(call Call) bool {
		allowed := false
		for _, s := range u.Statements {
			if s.Effect != "Allow" && (len(s.Action) == 0 || len(s.Resource) == 0 || s.covers(call)) {
				return false
			}
			allowed = allowed || s.covers(call) && s.conditionsHold(call)
		}
		return allowed
	})
}

func (s Statement) covers(call Call) bool {
	return s.Action.match(call.Action) && s.Resource.match(call.Resource)
}

func (s Statement) conditionsHold(call Call) bool {
	for operator, keys := range s.Condition {
		for key, values := range keys {
			if operator != "StringEquals" || key != "kms:ViaService" || !slices.Contains(values, call.Via) {
				return false
			}
		}
	}
	return true
}

var wildcards = strings.NewReplacer(`\*`, `.*`, `\?`, `.`)

func (o oneOrMany) match(text string) bool {
	return slices.ContainsFunc(o, func(pattern string) bool {
		return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$").MatchString(text)
	})
}
