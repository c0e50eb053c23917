package stage

import (
	"cmp"
	"errors"
	"strings"
)

// The stages that the pipeline deploys, in order.
const (
	Staging    = "staging"
	Production = "production"
)

// Pipeline says where the pipeline lives and what it builds.
type Pipeline struct {
	Account       string `yaml:"account"`
	Region        string `yaml:"region"`
	Repository    string `yaml:"repository"` // owner/name
	Branch        string `yaml:"branch"`
	ConnectionARN string `yaml:"connection_arn"`
}

// PipelineSettings returns the pipeline's settings, once the file says all that a pipeline needs.
func (f *File) PipelineSettings() (Pipeline, error) {
	if f.Pipeline == nil {
		return Pipeline{}, errors.New("the stages file has no pipeline section: docs/deploy.md shows one")
	}
	line := *f.Pipeline
	line.Branch = cmp.Or(line.Branch, "main")
	staging, production := f.Stages[Staging], f.Stages[Production]

	var p problems
	p.unless(accountPattern.MatchString(line.Account) && regionPattern.MatchString(line.Region),
		"pipeline needs account (12 digits, in quotes) and region")
	p.unless(strings.Contains(line.Repository, "/") && line.ConnectionARN != "",
		"pipeline needs repository (owner/name) and connection_arn")
	p.unless(staging.Account != "" && staging.Region != "" && production.Account != "" && production.Region != "",
		"the pipeline needs the account and region of stages %s and %s", Staging, Production)
	p.unless(production.Account == "" || (production.Account != staging.Account && production.Account != line.Account),
		"%s needs an account of its own: the pipeline's and staging's run code before anyone approves it", Production)
	return line, errors.Join(p...)
}
